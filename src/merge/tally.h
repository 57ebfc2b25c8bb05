// A tally is all that one worker has counted of a recording.
// Threads: its worker's alone while the pipeline runs.
#pragma once

#include "merge/aggregate.h"
#include "merge/chain_ends.h"
#include "merge/histogram.h"
#include "merge/label_sets.h"
#include "merge/observation_kind.h"
#include "merge/repeats.h"

struct event_total {
	uint64_t samples, period;
	uint64_t latency; // Only with the dimension `parallelism`.
};

// What all tallies of a recording share. Immutable.
struct tally_plan {
	const struct recording *recording;
	struct symcache *cache;
	const struct aggregate_options *options;
	const struct observation_kind *kind;
	const struct label_plan *labels;
	const struct shared_key_cache *chain_ends; // Any worker stores in it.
	bool command_has_exited; // As the ingest tells, once the workers are done.
};

struct tally {
	const struct tally_plan *plan;
	const struct aggregate_options *options;
	struct selector *selector;
	struct observer observer;
	struct histogram histogram;
	struct key_cache repeats; // Leads to the entries of `histogram`.
	size_t entries_named, entries_searched;
	// All ones for a label that is kept, else 0.
	int32_t pid_mask, tid_mask;
	uint32_t cpu_mask;
	bool wants_stacks;
	const bool *has_labels;	      // As in the plan.
	struct label_sets label_sets; // An entry's `set` is 1 more than the number here, or 0.
	void *state;		      // Of the kind of observation.
	struct buffer *summary;	     // Of the chunk at hand, for the kind's `join`. NULL in a peek.
	struct time_range span;	     // `first` is above `last` until there is a sample.
	struct event_total totals[]; // One for each event.
};

struct tally *tally_create(const struct tally_plan *plan, struct selector *selector);
// The copy goes on with the same selector. `plan` differs at most in having no moments.
struct tally *tally_copy(const struct tally *tally, const struct tally_plan *plan);
void tally_destroy(struct tally *tally);
void tally_add_chunk(struct tally *tally, const struct chunk *chunk, struct buffer *summary);
// Before a kind weighs it.
void tally_clear_weights(struct tally *tally);
// The id of a sampled site in the host's kernel, if any entry since the last call has one.
bool tally_find_kernel_site(struct tally *tally, uint32_t *ret);
// Has the cache name the sites of a few more entries. Returns whether any entries are left.
bool tally_name_ahead(struct tally *tally, struct symcache *cache);

// The steps of a kind of observation. They run for every sample.

// Shards take stretches of this size in turn. Positions do not depend on --split or --jobs.
#define SHARD_STRETCH ((uint64_t)256 << 10)

static inline enum verdict tally_select(struct tally *tally, const struct chunk_item *item,
					struct selected_sample *ret)
{
	const struct aggregate_options *options = tally->options;
	if (options->shard_count &&
	    item->position / SHARD_STRETCH % options->shard_count != options->shard)
		return VERDICT_OUTSIDE;
	return selector_accept(tally->selector, item, tally->wants_stacks, ret);
}

// For all from VERDICT_REJECTED on.
static inline void tally_add_totals(struct tally *tally, const struct chunk_item *item,
				    const struct sample *sample, struct event_total more)
{
	tally->span.first = MIN(tally->span.first, sample->origin.time);
	tally->span.last = MAX(tally->span.last, sample->origin.time);
	tally->totals[item->event->index].samples += more.samples;
	tally->totals[item->event->index].period += more.period;
}

// Those of an admitted sample, but for its label set.
static inline struct profile_labels tally_labels(const struct tally *tally,
						 const struct chunk_item *item,
						 const struct selected_sample *found)
{
	return (struct profile_labels){
		.event = item->event->index,
		.comm = item->task->name->index,
		.pid = found->sample.origin.pid & tally->pid_mask,
		.tid = found->sample.origin.tid & tally->tid_mask,
		.cpu = found->sample.origin.cpu & tally->cpu_mask,
		.leaf = found->leaf_id,
		.depth = (uint16_t)found->stack.depth,
		.cpumode = (uint8_t)found->sample.cpumode,
		.end = (uint8_t)found->stack.end,
	};
}

// Fills in the label set, and adds the observation to its entry.
static inline void tally_count(struct tally *tally, const struct observation *observation,
			       struct profile_labels *labels, const struct stack *stack,
			       uint64_t period)
{
	if (tally->has_labels[observation->item->event->index])
		labels->set = label_sets_number(&tally->label_sets, observation) + 1;
	histogram_add(&tally->histogram, labels, stack->site_ids, period,
		      observation->sample->origin.time);
}

// All of the above, where a sample makes one observation.
static inline void tally_add_sample(struct tally *tally, const struct chunk_item *item,
				    const struct selected_sample *found, enum verdict verdict,
				    uint64_t period)
{
	tally_add_totals(tally, item, &found->sample, (struct event_total){ 1, .period = period });
	if (verdict != VERDICT_ADMITTED)
		return;
	struct profile_labels labels = tally_labels(tally, item, found);
	tally_count(tally,
		    &(struct observation){ &tally->observer, item, .sample = &found->sample },
		    &labels, &found->stack, period);
}
