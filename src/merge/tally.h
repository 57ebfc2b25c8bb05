// All that one worker has counted of a recording.
// Threads: its worker's alone while the pipeline runs.
#pragma once

#include "merge/aggregate.h"
#include "merge/details.h"
#include "merge/histogram.h"
#include "merge/off_cpu.h"

struct event_total {
	uint64_t samples, period;
};

struct tally {
	const struct aggregate_options *options;
	struct selector *selector;
	struct histogram histogram;
	size_t entries_named, entries_searched;
	struct detail_table details; // An entry's label is 1 more than the number here, or 0.
	struct switch_log switches;  // Only for `options->sleep_event`.
	struct time_range span;	     // `first` is above `last` until there is a sample.
	struct event_total totals[]; // One for each event.
};

struct tally *tally_create(const struct aggregate_options *options, struct selector *selector,
			   size_t event_count);
// The copy goes on with the same selector. `options` differ at most in having no moments.
struct tally *tally_copy(const struct tally *tally, const struct aggregate_options *options,
			 size_t event_count);
void tally_destroy(struct tally *tally);
void tally_add_chunk(struct tally *tally, const struct chunk *chunk);
// The id of a sampled site in the host's kernel, if any entry since the last call has one.
bool tally_find_kernel_site(struct tally *tally, uint32_t *ret);
// Has the cache name the sites of a few more entries. Returns whether any entries are left.
bool tally_name_ahead(struct tally *tally, struct symcache *cache);
