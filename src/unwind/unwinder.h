// The unwinder turns one sample into its stack of sites, without a lock or an allocation once its
// caches are warm.
// Threads: each worker has its own.
#pragma once

#include "base/stack_end.h"
#include "ingest/chunk.h"
#include "ingest/recording.h"
#include "symcache/symcache.h"

// No record holds as many frames, so by default stacks are whole.
#define LARGEST_MAX_STACK 16384
#define DEFAULT_MAX_STACK LARGEST_MAX_STACK

// Innermost frame first. The arrays are the unwinder's, and hold until it is used again.
struct stack {
	uint32_t depth;
	uint32_t recorded_depth; // This many frames are from the recorded chain; the rest are
				 // unwound.
	uint32_t seen_depth;	 // Frames beyond this many were borrowed by stitching.
	// As perf shows them: an unwound caller is its return address minus 1, a recorded one is
	// not.
	const uint64_t *addresses;
	const struct site *const *sites;
	const uint32_t *site_ids;
	// Set on an unwound frame that is no call: the first, a signal frame and the one it
	// interrupted.
	const bool *is_interrupted;
	// Of each unwound frame. NULL unless the unwinder walked a stack copy.
	const uint64_t *stack_pointers;
	enum stack_end end;
};

struct unwind_options {
	// Limits the recorded and the unwound frames separately, as perf's does. A gap marks a cut
	// between the two.
	uint32_t max_stack;
	const struct stitches *stitches; // NULL leaves cut stacks cut.
	// For those who keep the unwound frames: the sampled address does not take the first's
	// place.
	bool keeps_first_frame;
	bool general_only; // Uses no compiled rule, so that tests can compare the two walks.
};

struct unwinder;

struct unwinder *unwinder_create(const struct recording *recording, struct symcache *cache,
				 const struct unwind_options *options);
void unwinder_destroy(struct unwinder *unwinder);

// The site of an instruction.
const struct site *unwinder_site(struct unwinder *unwinder, const struct task_view *task,
				 unsigned cpumode, uint64_t address);
// The sampled one, and its id, which spares the caller a cache miss on the site.
const struct site *unwinder_leaf(struct unwinder *unwinder, const struct chunk_item *item,
				 const struct sample *sample, uint32_t *id);
struct stack unwinder_stack(struct unwinder *unwinder, const struct chunk_item *item,
			    const struct sample *sample);

struct unwind_counts {
	uint64_t ends[STACK_END_COUNT];
	uint64_t stacks;	 // Samples without a call graph are among the ends, but not here.
	uint64_t general_stacks; // Those that needed the general path.
	uint64_t site_lookups, site_misses;
	uint64_t mapping_misses;
};

// Adds what the unwinder has counted to `sum`.
void unwinder_add_counts(const struct unwinder *unwinder, struct unwind_counts *sum);
// Warns if over 1% of the stacks are incomplete, and adds the cache hit rates to the timings.
void unwind_counts_report(const struct unwind_counts *counts, const struct run *run);
