// The unwinder turns one sample into its stack of sites, without a lock or an allocation once its
// caches are warm.
// Threads: each worker has its own.
#pragma once

#include "base/code/stack_end.h"
#include "ingest/chunk.h"
#include "ingest/header/recording.h"
#include "symcache/symcache.h"
#include "unwind/sites/stack.h"

#define DEFAULT_MAX_STACK LARGEST_MAX_STACK

struct unwind_options {
	// Limits the recorded and the unwound frames separately, as perf's does. A gap marks a cut
	// between the two.
	uint32_t max_stack;
	const struct stitches *stitches; // NULL leaves cut stacks cut.
	// For those who keep the unwound frames: the sampled address does not take the first's
	// place.
	bool keeps_first_frame;
	bool keeps_recorded_chain; // No caller is put back, and no stale one dropped.
	// No filter will turn a sample down before it is unwound, so no work ahead is in vain.
	bool gets_every_sample;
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
const struct known_callers *unwinder_known_callers(const struct unwinder *unwinder);
// For stacks that the caller has from an earlier sample.
void unwinder_count_stacks(struct unwinder *unwinder, uint32_t depth, enum stack_end end,
			   uint64_t count);

struct unwind_counts {
	uint64_t ends[STACK_END_COUNT];
	uint64_t stacks;	 // Samples without a call graph are among the ends, but not here.
	uint64_t general_stacks; // Those that needed the general path.
	uint64_t site_lookups, site_misses;
	uint64_t mapping_misses;
};

// Adds what the unwinder has counted to `sum`.
void unwinder_add_counts(const struct unwinder *unwinder, struct unwind_counts *sum);
// `sign` is 1 or -1.
void unwind_counts_add(struct unwind_counts *sum, const struct unwind_counts *counts, int sign);
// Warns if over 1% of the stacks are incomplete, and adds the cache hit rates to the timings.
void unwind_counts_report(const struct unwind_counts *counts, const struct run *run);
