#include "merge/tally.h"

#include "base/pages.h"

#define NEEDS_DETAILS (NEEDS_TIME_SLOTS | NEEDS_CGROUPS | NEEDS_TRACES | NEEDS_BRANCHES)

// Shards take stretches of this size in turn. Positions do not depend on --split or --jobs.
#define SHARD_STRETCH ((uint64_t)256 << 10)

#define ENTRIES_NAMED_AT_ONCE 16

#define BRANCH_MISPREDICTED (1 << 0)
#define BRANCH_PREDICTED (1 << 1)

struct tally *tally_create(const struct aggregate_options *options, struct selector *selector,
			   size_t event_count)
{
	struct tally *tally =
		pages_alloc_zeroed(sizeof(*tally) + event_count * sizeof(tally->totals[0]));
	tally->options = options;
	tally->selector = selector;
	tally->span.first = UINT64_MAX;
	histogram_init(&tally->histogram, options->moments, options->sleep_event);
	detail_table_init(&tally->details);
	return tally;
}

struct tally *tally_copy(const struct tally *tally, const struct aggregate_options *options,
			 size_t event_count)
{
	struct tally *copy = tally_create(options, tally->selector, event_count);
	histogram_copy(&copy->histogram, &tally->histogram);
	for (size_t i = 0; i < tally->details.details.count; i++)
		detail_table_number(&copy->details, &tally->details.details.items[i]);
	copy->switches = switch_log_copy(&tally->switches);
	copy->span = tally->span;
	memcpy(copy->totals, tally->totals, event_count * sizeof(*copy->totals));
	return copy;
}

void tally_destroy(struct tally *tally)
{
	histogram_deinit(&tally->histogram);
	detail_table_deinit(&tally->details);
	switch_log_deinit(&tally->switches);
	g_free(tally);
}

static struct profile_labels labels_of(unsigned needs, const struct chunk_item *item,
				       const struct sifted *sifted)
{
	const struct origin *origin = &sifted->sample.origin;
	return (struct profile_labels){
		.event = item->event->index,
		.comm = item->task->name->index,
		.pid = needs & NEEDS_THREADS ? origin->pid : 0,
		.tid = needs & NEEDS_THREADS ? origin->tid : 0,
		.cpu = needs & NEEDS_CPUS ? origin->cpu : 0,
		.leaf = sifted->leaf_id,
		.depth = (uint16_t)sifted->stack.depth,
		.cpumode = (uint8_t)sifted->sample.cpumode,
		.end = (uint8_t)sifted->stack.end,
	};
}

static struct detail detail_of(struct tally *tally, const struct chunk_item *item,
			       const struct sample *sample)
{
	const struct aggregate_options *options = tally->options;
	struct detail detail = { 0 };
	if (options->needs & NEEDS_TIME_SLOTS)
		detail.numbers.time_slot =
			sample->origin.time - sample->origin.time % options->time_quantum;
	if (options->needs & NEEDS_CGROUPS)
		detail.numbers.cgroup_id = sample->cgroup;
	if (options->needs & NEEDS_TRACES)
		detail.trace = selector_trace(tally->selector, item, sample);
	return detail;
}

// A branch does not say in which mode it was taken.
static unsigned cpumode_at(const struct task_view *task, unsigned sampled_mode, uint64_t address)
{
	bool in_kernel = address >> 63 || address_space_find(task->kernel, address).module;
	if (cpumode_is_guest(sampled_mode))
		return in_kernel ? PERF_RECORD_MISC_GUEST_KERNEL : PERF_RECORD_MISC_GUEST_USER;
	return in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

// Each branch weighs 1, as in perf.
static void count_branches(struct tally *tally, const struct chunk_item *item,
			   const struct sifted *sifted)
{
	const struct sample *sample = &sifted->sample;
	struct unwinder *unwinder = selector_unwinder(tally->selector);
	struct profile_labels labels = labels_of(tally->options->needs, item, sifted);
	struct detail detail = detail_of(tally, item, sample);
	for (size_t i = 0; i < sample->branch_count; i++) {
		struct branch branch = sample->branches[i];
		unsigned target_mode = cpumode_at(item->task, sample->cpumode, branch.to);
		detail.numbers.branch_target =
			unwinder_site(unwinder, item->task, target_mode, branch.to)->id;
		detail.numbers.prediction = branch.flags & BRANCH_MISPREDICTED ? PREDICTION_WRONG
					    : branch.flags & BRANCH_PREDICTED  ? PREDICTION_RIGHT
									       : PREDICTION_UNKNOWN;
		labels.cpumode = (uint8_t)cpumode_at(item->task, sample->cpumode, branch.from);
		labels.leaf = unwinder_site(unwinder, item->task, labels.cpumode, branch.from)->id;
		labels.detail = detail_table_number(&tally->details, &detail) + 1;
		histogram_add(&tally->histogram, &labels, sifted->stack.site_ids, 1,
			      sample->origin.time);
	}
}

static void count_sample(struct tally *tally, const struct chunk_item *item,
			 const struct sifted *sifted)
{
	const struct sample *sample = &sifted->sample;
	struct profile_labels labels = labels_of(tally->options->needs, item, sifted);
	if (tally->options->needs & NEEDS_DETAILS) {
		struct detail detail = detail_of(tally, item, sample);
		labels.detail = detail_table_number(&tally->details, &detail) + 1;
	}
	histogram_add(&tally->histogram, &labels, sifted->stack.site_ids, sample->period,
		      sample->origin.time);
}

static void add_item(struct tally *tally, const struct chunk_item *item)
{
	unsigned needs = tally->options->needs;
	struct sifted sifted;
	enum verdict verdict =
		selector_accept(tally->selector, item, needs & NEEDS_STACKS, &sifted);
	if (verdict < VERDICT_REJECTED)
		return;
	const struct sample *sample = &sifted.sample;
	if (tally->options->sleep_event &&
	    !switch_log_add_sleep(&tally->switches, item->event, &sample->origin,
				  verdict == VERDICT_ADMITTED))
		return;
	tally->span.first = MIN(tally->span.first, sample->origin.time);
	tally->span.last = MAX(tally->span.last, sample->origin.time);
	bool by_branch = needs & NEEDS_BRANCHES;
	tally->totals[item->event->index].samples += by_branch ? sample->branch_count : 1;
	tally->totals[item->event->index].period +=
		by_branch ? sample->branch_count : sample->period;
	if (verdict == VERDICT_ADMITTED)
		(by_branch ? count_branches : count_sample)(tally, item, &sifted);
}

void tally_add_chunk(struct tally *tally, const struct chunk *chunk)
{
	const struct aggregate_options *options = tally->options;
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		if (options->sleep_event &&
		    !switch_log_read(&tally->switches, options->sleep_event, &item))
			continue;
		if (!options->shard_count ||
		    item.position / SHARD_STRETCH % options->shard_count == options->shard)
			add_item(tally, &item);
	}
	histogram_flush(&tally->histogram);
}

bool tally_find_kernel_site(struct tally *tally, uint32_t *ret)
{
	while (tally->entries_searched < tally->histogram.entries.items.count) {
		const struct profile_labels *labels =
			&tally->histogram.entries.items.items[tally->entries_searched++]
				 .entry->labels;
		*ret = labels->leaf;
		if (labels->cpumode == PERF_RECORD_MISC_KERNEL)
			return true;
	}
	return false;
}

bool tally_name_ahead(struct tally *tally, struct symcache *cache)
{
	size_t count = tally->histogram.entries.items.count;
	size_t end = MIN(tally->entries_named + ENTRIES_NAMED_AT_ONCE, count);
	while (tally->entries_named < end) {
		const struct profile_entry *entry =
			tally->histogram.entries.items.items[tally->entries_named++].entry;
		symcache_names(cache, symcache_site_with_id(cache, entry->labels.leaf));
		for (size_t level = 0; level < entry->labels.depth; level++)
			symcache_names(cache, symcache_site_with_id(cache, entry->stack[level]));
	}
	return end < count;
}
