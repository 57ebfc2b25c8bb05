// The selector takes a chunk's item to its sample and stack, unless the user's filter rejects it.
// The cheap tests come first, so a sample that they reject is never unwound. Every sink that reads
// samples does so through a selector.
// Threads: a selection is immutable. Each worker has a selector of its own.
#pragma once

#include "base/run/filter_rule.h"
#include "unwind/unwinder.h"
#include "workers/event_switch.h"

#define OFF_CPU_EVENT_NAME "off-cpu"
#define WALL_EVENT_NAME "wall"
#define WAKERS_EVENT_NAME "wall+wakers" // Its stacks are others, so the two never add up.

// Tests that only a recording can answer, besides the filter's.
struct recording_filter {
	struct switch_options switches;
	bool has_socket;
	uint32_t socket;
	uint32_t address_range; // Each address among the filter's functions stands for so many
				// bytes.
};

struct selection_options {
	const struct filter *filter;
	struct recording_filter recording_filter;
	bool follows_branches; // Stacks are those of branch_history.h.
	struct unwind_options unwind;
	bool stitches, stitches_calls;
	const char *weight; // The field that takes the place of a sample's period. May be NULL.
	// For a sink that shows a thread under the first name that it gets, also before it had it.
	// That sink has to apply --comms again at the end.
	bool admits_unnamed_threads;
	bool admits_all;   // The sink applies the whole filter itself, later.
	bool skips_leaves; // The sink never looks at `leaf` and `leaf_id`.
	// If set, this is the only event, and goes by the name of the time that its samples weigh.
	const struct event *timed_event;
	const char *timed_event_name;
};

// The filter as it applies to one recording, and a selector for each worker of the recording's
// pool.
struct selection;
struct selector;

// May go through the recording's file beforehand, which a pipe does not allow.
struct error *selection_create(const struct recording *recording, struct symcache *cache,
			       const struct selection_options *options, struct selection **ret);
void selection_destroy(struct selection *selection);
DEFINE_SCOPED(struct selection, selection_destroy)

// The name of the field that the event's samples weigh, or NULL.
const char *selection_weight(const struct selection *selection, const struct event *event);

// What the filter on time admits, or NULL if there is none.
const struct range_set *selection_times(const struct selection *selection);

struct selector *selector_create(struct selection *selection, unsigned worker);
// Once the workers are idle: the sum over all selectors.
struct unwind_counts selection_counts(const struct selection *selection);

struct selected_sample {
	struct sample sample;	 // From VERDICT_OUTSIDE on.
	const struct site *leaf; // This and the rest are only for VERDICT_ADMITTED.
	uint32_t leaf_id;
	struct stack stack; // Empty unless it was wanted. No frame has been taken out.
};

// For an item whose sample is in `ret` already.
enum verdict selector_judge(struct selector *selector, const struct chunk_item *item,
			    bool wants_stack, struct selected_sample *ret);

static inline enum verdict selector_accept(struct selector *selector, const struct chunk_item *item,
					   bool wants_stack, struct selected_sample *ret)
{
	return chunk_item_sample(item, &ret->sample)
		       ? selector_judge(selector, item, wants_stack, ret)
		       : VERDICT_NO_SAMPLE;
}

// If not, all its samples get VERDICT_OUTSIDE.
bool selector_admits_event(const struct selector *selector, const struct event *event);
// Whether any frame but the sampled one can decide a verdict.
bool selector_tests_stacks(const struct selector *selector);
// Whether samples of one event at the same code always get the same verdict and stack, and weigh
// their period. The code is the sampled address, and the chain if the stack is wanted.
bool selector_goes_by_code(const struct selector *selector, bool wants_stack);
// For the sites of further addresses.
struct unwinder *selector_unwinder(struct selector *selector);
