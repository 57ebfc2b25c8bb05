// Spans as a kind of observation: each has the stack and labels of its enter, and weighs its
// length.
#include "base/code/thread_state.h"
#include "merge/spans/span_events.h"
#include "merge/tally.h"

// A span's number. From FIRST_ITEM on it stands for an item of the histogram, or until the chunk
// ends, for a place in its `item_of_sample`.
enum {
	REJECTED_SPAN = UNCOUNTED_SPAN + 1,
	FIRST_ITEM,
};

struct span_state {
	struct span_lane *lane; // NULL until the first chunk.
};

static void add_enter(struct tally *tally, struct span_lane *lane, const struct chunk_item *item,
		      uint32_t *admitted)
{
	struct selected_sample found;
	enum verdict verdict = tally_select(tally, item, &found);
	if (verdict < VERDICT_REJECTED && !chunk_item_sample(item, &found.sample))
		return;
	if (verdict >= VERDICT_REJECTED)
		tally_add_sample(tally, item, &found, verdict, 0);
	uint32_t number = verdict == VERDICT_ADMITTED	? FIRST_ITEM + (*admitted)++
			  : verdict == VERDICT_REJECTED ? REJECTED_SPAN
							: UNCOUNTED_SPAN;
	span_lane_enter(lane, &found.sample.origin,
			span_side_key(&tally->options->span_events.enter, &found.sample), number);
}

static uint32_t number_by_item(const void *context, uint32_t number)
{
	const struct histogram *histogram = context;
	return number < FIRST_ITEM
		       ? number
		       : FIRST_ITEM + histogram->item_of_sample.items[number - FIRST_ITEM];
}

static void add_spans(struct tally *tally, const struct chunk *chunk)
{
	// The chunks of a peek come in no order, so the profile so far goes without them.
	if (!tally->summary)
		return;
	const struct span_events *events = &tally->options->span_events;
	struct span_state *state = tally->state;
	state->lane = state->lane ?: span_matcher_add_lane(tally->options->span_matcher);
	uint32_t admitted = 0;
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		struct sample sample;
		span_lane_note(state->lane, &item);
		if (span_side_has(&events->enter, &item))
			add_enter(tally, state->lane, &item, &admitted);
		else if (span_side_has(&events->exit, &item) && chunk_item_sample(&item, &sample))
			span_lane_exit(state->lane, &sample.origin,
				       span_side_key(&events->exit, &sample), 0);
	}
	histogram_flush(&tally->histogram);
	span_lane_renumber(state->lane, number_by_item, &tally->histogram);
	tally->histogram.item_of_sample.count = 0;
	span_lane_summarise(state->lane, chunk, tally->summary);
}

static void join_spans(const struct tally_plan *plan, const struct buffer *summary)
{
	span_matcher_join(plan->options->span_matcher, summary);
}

static void copy_state(void *to, const void *from)
{
	*(struct span_state *)to = *(const struct span_state *)from;
}

static void take_span(void *context, size_t index, struct moment span)
{
	struct tally *tally = ((struct tally *const *)context)[index];
	struct event_total *total = &tally->totals[tally->options->span_events.enter.event->index];
	total->samples++;
	total->period += span.period;
	if (span.number >= FIRST_ITEM)
		histogram_weigh(&tally->histogram, (struct moment){ span.time, span.period,
								    span.number - FIRST_ITEM });
}

// That of an entry like the span's own, whose leaf says that its time is not known.
static uint32_t number_of_estimate(void *context, size_t index, uint32_t number)
{
	if (number < FIRST_ITEM)
		return number;
	struct tally *tally = ((struct tally *const *)context)[index];
	struct entry_table *entries = &tally->histogram.entries;
	const struct profile_entry *own = entries->items.items[number - FIRST_ITEM].entry;
	const struct module *marker =
		module_of_state(tally->plan->recording->run->modules, STATE_UNKNOWN);
	size_t stack_size = own->labels.depth * sizeof(own->stack[0]);
	struct profile_entry *marked = g_malloc(sizeof(*own) + stack_size + sizeof(own->stack[0]));
	*marked = (struct profile_entry){ .labels = own->labels };
	marked->stack[0] = marked->labels.leaf =
		symcache_site(tally->plan->cache, marker, 0, false)->id;
	memcpy(marked->stack + 1, own->stack, stack_size);
	marked->labels.depth += own->labels.depth != 0;
	marked->labels.cpumode = PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	uint32_t item = entry_table_add(entries, marked, entry_hash(marked));
	g_free(marked);
	return FIRST_ITEM + item;
}

static void weigh_spans(const struct recording *recording, uint64_t last_time,
			struct tally *const *tallies, size_t count)
{
	if (!count)
		return;
	g_autofree struct span_lane **lanes = g_new(struct span_lane *, count);
	for (size_t i = 0; i < count; i++) {
		tally_clear_weights(tallies[i]);
		lanes[i] = ((const struct span_state *)tallies[i]->state)->lane;
	}
	const struct span_replay replay = {
		.lanes = lanes,
		.lane_count = count,
		.take = take_span,
		.number_of_estimate = number_of_estimate,
		.command_has_exited = tallies[0]->plan->command_has_exited,
		.context = (void *)tallies,
	};
	span_matcher_replay(tallies[0]->options->span_matcher, recording, last_time, &replay);
}

const struct observation_kind observed_spans = {
	.add_chunk = add_spans,
	.join = join_spans,
	.state_size = sizeof(struct span_state),
	.state_copy = copy_state,
	.weigh = weigh_spans,
};
