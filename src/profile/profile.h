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
#include "profile/moment_log.h"

// What a view needs kept. The less it asks for, the less is done per sample.
enum profile_needs {
	NEEDS_SYMBOLS = 1 << 0, // Without it no function has a name.
	NEEDS_STACKS = 1 << 1,
	NEEDS_THREADS = 1 << 2, // pid and tid.
	NEEDS_CPUS = 1 << 3,
	NEEDS_MOMENTS = 1 << 4, // The time of every sample.
	// These fill the field of the same name in struct profile_detail.
	NEEDS_TIME_SLOTS = 1 << 5,
	NEEDS_CGROUPS = 1 << 6,
	NEEDS_TRACES = 1 << 7,
	// Each recorded branch counts in place of its sample, with the branch's source as its leaf.
	NEEDS_BRANCHES = 1 << 8,
	// Turns into NEEDS_TRACES if all events are tracepoints, or into NEEDS_BRANCHES if they
	// have branch stacks and no user stacks: what perf then sorts by.
	NEEDS_DEFAULT_KEYS = 1 << 9,
	// Without these, a sum joins the samples of different hosts, and of different files.
	NEEDS_HOSTS = 1 << 10,
	NEEDS_FILES = 1 << 11,
};

struct profile_event {
	const char *name;
	// What shares are of. More than the entries have, where a filter took some of those away.
	uint64_t samples, period;
	uint64_t lost_samples;
	bool has_stacks; // As recorded, whether or not they were kept.
	bool has_branches;
	bool is_tracepoint;
	bool is_dummy;		// It only carries side-band records; views leave it out.
	bool counts_time;	// Its periods are nanoseconds.
	uint32_t leader;	// The first event of its group, or itself.
	const char *group_name; // On the leader of a group, else NULL.
};

// A real function, an inlined function within one real function, or an address without a name.
struct profile_function {
	const struct module *module;
	const char *name; // NULL for an address without a name.
	uint64_t offset; // Of the real function, or the address. `module->kind` says what it means.
	uint64_t size;	 // Of the real function.
	bool is_inlined;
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

enum prediction {
	PREDICTION_UNKNOWN,
	PREDICTION_RIGHT,
	PREDICTION_WRONG,
};

// The labels that few views ask for. Those that were not asked for are 0 or NULL.
struct profile_detail {
	const char *host, *file; // Of the input; never NULL. The host is "" if unknown.
	uint64_t time_slot;	 // The sample's time, rounded down to the quantum.
	const char *cgroup;	 // NULL if none was recorded.
	const char *trace;	 // A tracepoint's fields as text, else NULL.
	uint32_t branch_target;	 // A location.
	enum prediction prediction;
};

// All that tells entries apart besides their stack. What was not asked for is 0.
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
	uint32_t detail; // An index into `details`. Two indexes may have the same content.
};

struct profile_entry {
	uint64_t samples, period;
	struct profile_labels labels;
	// Locations, innermost first. Empty if none was recorded or asked for; otherwise the first
	// is nearly always the leaf, but precise events can differ.
	uint32_t stack[];
};

struct profile {
	unsigned needs; // The enum profile_needs that it was built with.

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
	struct profile_detail *details; // Each input file has one, even if no entry uses it.
	uint32_t detail_count;

	struct arena arena; // Holds all of the above but the log.
};

void profile_destroy(struct profile *profile);
DEFINE_SCOPED(struct profile, profile_destroy)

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
