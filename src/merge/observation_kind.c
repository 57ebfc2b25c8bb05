// The kinds that a single sample says all about. span_kind.c has spans, and wall_kind.c the states
// of threads.
#include "merge/observation_kind.h"

#include "merge/sample_key.h"
#include "merge/tally.h"

__attribute__((flatten)) static void add_samples(struct tally *tally, const struct chunk *chunk)
{
	if (sample_keys_suit(tally)) {
		repeats_add_chunk(tally, chunk);
		return;
	}
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		struct selected_sample found;
		enum verdict verdict = tally_select(tally, &item, &found);
		if (verdict >= VERDICT_REJECTED)
			tally_add_sample(tally, &item, &found, verdict, found.sample.period);
	}
}

const struct observation_kind observed_samples = { .add_chunk = add_samples };

// Shares of latency need its total, with the samples that a filter rejects.
static void add_parallel_samples(struct tally *tally, const struct chunk *chunk)
{
	const struct aggregate_options *options = tally->options;
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		struct selected_sample found;
		enum verdict verdict = tally_select(tally, &item, &found);
		if (verdict < VERDICT_REJECTED)
			continue;
		uint32_t level = parallelism_at(&options->parallelism, found.sample.origin.time);
		if (options->levels && !range_set_holds(options->levels, level))
			verdict = VERDICT_REJECTED;
		tally_add_sample(tally, &item, &found, verdict, found.sample.period);
		tally->totals[item.event->index].latency += latency_of(found.sample.period, level);
	}
}

const struct observation_kind observed_parallel_samples = { .add_chunk = add_parallel_samples };

// As in perf, an access without a cost weighs 1.
static void add_accesses(struct tally *tally, const struct chunk *chunk)
{
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		struct selected_sample found;
		enum verdict verdict = tally_select(tally, &item, &found);
		if (verdict >= VERDICT_REJECTED)
			tally_add_sample(tally, &item, &found, verdict,
					 sample_weight(item.layout, &found.sample) ?: 1);
	}
}

const struct observation_kind observed_accesses = { .add_chunk = add_accesses };

// Each branch weighs 1, as in perf.
static void count_branches(struct tally *tally, const struct chunk_item *item,
			   const struct selected_sample *found)
{
	const struct sample *sample = &found->sample;
	struct profile_labels labels = tally_labels(tally, item, found);
	for (size_t i = 0; i < sample->branch_count; i++) {
		struct observation seen = { &tally->observer, item, sample, &sample->branches[i] };
		unsigned cpumode;
		labels.leaf = observation_branch_end(&seen, seen.branch->from, &cpumode);
		labels.cpumode = (uint8_t)cpumode;
		tally_count(tally, &seen, &labels, &found->stack, 1);
	}
}

static void add_branches(struct tally *tally, const struct chunk *chunk)
{
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		struct selected_sample found;
		enum verdict verdict = tally_select(tally, &item, &found);
		if (verdict < VERDICT_REJECTED)
			continue;
		uint64_t count = found.sample.branch_count;
		tally_add_totals(tally, &item, &found.sample,
				 (struct event_total){ count, .period = count });
		if (verdict == VERDICT_ADMITTED)
			count_branches(tally, &item, &found);
	}
}

const struct observation_kind observed_branches = { .add_chunk = add_branches };
