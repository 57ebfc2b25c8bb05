// The profile: the model that every view reads. An entry is samples that the view cannot tell
// apart. Indexes, the order of entries and whether equal ones were joined depend on the workers'
// timing: views must group and order by content.
// Threads: immutable once built.
// Ownership: it owns its arrays, and borrows modules and names from the run and the symcache that
//   built it. Names are users' text, unescaped.
#pragma once

#include "base/arena.h"
#include "base/code/declaration.h"
#include "base/code/module.h"
#include "base/code/stack_end.h"
#include "base/prefetch.h"
#include "dimension/dimension.h"
#include "profile/moment_log.h"

struct profile_event {
	const char *name;
	// What shares are of. More than the entries have, where a filter took some of those away.
	uint64_t samples, period;
	uint64_t latency; // Likewise, with the dimension `parallelism`; see latency_of().
	uint64_t lost_samples;
	bool has_stacks; // As recorded, whether or not they were kept.
	bool has_branches;
	bool is_tracepoint;
	bool is_dummy;	    // It only carries side-band records; views leave it out.
	bool counts_time;   // Its periods are nanoseconds.
	bool has_durations; // Each sample is a stretch of time, so their mean and largest matter.
	uint32_t leader;    // The first event of its group, or itself.
	const char *group_name; // On the leader of a group, else NULL.
	const char *fields;	// Of a tracepoint: a field list with blank values. May be NULL.
};

// A real function, an inlined function within one real function, or an address without a name.
struct profile_function {
	const struct module *module;
	const char *name; // NULL for an address without a name.
	uint64_t offset; // Of the real function, or the address. `module->kind` says what it means.
	uint64_t size;	 // Of the real function.
	bool is_inlined;
	uint32_t start_line; // Where it is declared; 0 if unknown or not asked for.
	const struct declaration *declaration; // NULL if unknown.
	const char *plain_name;		       // NULL unless `name` has a tag or lacks a tier: see
					       // functions/namesakes.h.
};

static inline const char *profile_function_plain_name(const struct profile_function *function)
{
	return function->plain_name ?: function->name;
}

struct profile_frame {
	uint32_t function;
	uint32_t line;
	const char *file; // NULL if unknown or not asked for.
};

// One address in code.
struct profile_location {
	const struct module *module; // NULL for an index that no entry uses.
	uint64_t offset;
	// The inlined functions, innermost first, and last the real one that holds them.
	const struct profile_frame *frames;
	uint32_t frame_count; // At least 1.
};

// All that tells entries apart besides their stack. What was not asked for is 0. The commonest
// labels have fields here, and the others are in its label set.
// Hashed and compared as bytes, so it has no padding.
struct profile_labels {
	uint32_t event;
	uint32_t comm; // An index into `texts`. Two indexes may have the same text.
	int32_t pid, tid;
	uint32_t cpu;	 // UINT32_MAX if it was not recorded.
	uint32_t leaf;	 // The location of the sampled instruction.
	uint16_t depth;	 // Of the stack.
	uint8_t cpumode; // PERF_RECORD_MISC_KERNEL, _USER and so on.
	uint8_t end;	 // An enum stack_end.
	uint32_t set;	 // The number of a label set. Two may have the same content.
};

// As the largest of all numbers, it makes that of any sum unknown too.
#define LARGEST_UNKNOWN UINT64_MAX

struct profile_entry {
	uint64_t samples, period;
	uint64_t largest; // The period of its heaviest sample, or LARGEST_UNKNOWN.
	struct profile_labels labels;
	// Locations, innermost first. Empty if none was recorded or asked for; otherwise the first
	// is nearly always the leaf, but precise events can differ.
	uint32_t stack[];
};

struct profile {
	unsigned needs;			  // The enum profile_needs that it was built with.
	struct dimension_list dimensions; // Those that its entries are told apart by.

	struct profile_event *events;
	uint32_t event_count;
	uint64_t lost_samples;
	uint64_t first_time, last_time; // Of the samples, in nanoseconds.

	struct profile_entry **entries;
	size_t entry_count;

	// For NEEDS_MOMENTS, and read through moment_reader.h: the log, in no order, and the entry
	// that each of its numbers stands for.
	struct moment_log *moments;
	const struct profile_entry **moment_entries;
	size_t moment_entry_count;

	struct profile_location *locations;
	uint32_t location_count;
	struct profile_function *functions; // No two are equal.
	uint32_t function_count;
	const char **texts;
	uint32_t text_count;

	// A label set has a value for each of the columns: the host, the file, and then the
	// dimensions that entries have no field for. Each input file has a set, even if no entry
	// uses it.
	struct dimension_list columns;
	struct label_value *label_sets;
	uint32_t label_set_count;

	struct arena arena; // Holds all of the above but the log.
};

void profile_destroy(struct profile *profile);
DEFINE_SCOPED(struct profile, profile_destroy)

// The columns that every profile has.
enum {
	HOST_COLUMN,
	FILE_COLUMN,
};

// Those of a profile that is to have these dimensions.
struct dimension_list profile_columns_for(const struct dimension_list *dimensions);

static inline struct label_value *profile_label_set(const struct profile *profile, uint32_t set)
{
	return &profile->label_sets[(size_t)set * profile->columns.count];
}

// Of a label set; "" if it is unknown.
static inline const char *profile_host(const struct profile *profile, uint32_t set)
{
	return profile_label_set(profile, set)[HOST_COLUMN].text ?: "";
}

static inline const char *profile_file(const struct profile *profile, uint32_t set)
{
	return profile_label_set(profile, set)[FILE_COLUMN].text;
}

// Whether it is a clock of time on a CPU: one of perf's, with any modifiers, or Go's.
static inline bool is_cpu_clock_name(const char *event)
{
	return g_str_has_prefix(event, "cpu-clock") || g_str_has_prefix(event, "task-clock") ||
	       strcmp(event, "cpu") == 0;
}

bool profile_has_tracepoints(const struct profile *profile);
bool profile_has_only_tracepoints(const struct profile *profile);

static inline bool profile_has(const struct profile *profile, const struct dimension *dimension)
{
	return dimension_list_has(&profile->dimensions, dimension);
}

// An entry's label in any dimension. It is zero if the profile has no room for that.
struct label_value profile_label(const struct profile *profile, const struct profile_labels *labels,
				 const struct dimension *dimension);

// 0 without the dimension `parallelism`.
uint64_t profile_entry_latency(const struct profile *profile, const struct profile_entry *entry);

// The real function at a location.
static inline uint32_t profile_real_function(const struct profile *profile, uint32_t location)
{
	const struct profile_location *at = &profile->locations[location];
	return at->frames[at->frame_count - 1].function;
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

// Entries lie all over memory: a pass over them fetches ahead of the one that it is at.
static inline void prefetch_entries(const struct profile *profile, size_t index, bool with_stacks)
{
	const char *entry =
		(const char *)profile->entries[MIN(index + 16, profile->entry_count - 1)];
	prefetch(entry);
	prefetch(entry + sizeof(struct profile_entry));
	if (with_stacks) {
		prefetch(entry + sizeof(struct profile_entry) + CACHE_LINE);
		prefetch(entry + sizeof(struct profile_entry) + 2 * CACHE_LINE);
	}
}
