#include "merge/tally.h"

#include "base/pages.h"

#define ENTRIES_NAMED_AT_ONCE 16

struct tally *tally_create(const struct tally_plan *plan, struct selector *selector)
{
	const struct aggregate_options *options = plan->options;
	size_t event_count = plan->recording->events.all.count;
	struct tally *tally =
		pages_alloc_zeroed(sizeof(*tally) + event_count * sizeof(tally->totals[0]));
	tally->plan = plan;
	tally->options = options;
	tally->selector = selector;
	tally->pid_mask = dimension_list_has(&options->dimensions, DIMENSION(PID)) ? -1 : 0;
	tally->tid_mask = dimension_list_has(&options->dimensions, DIMENSION(TID)) ? -1 : 0;
	tally->cpu_mask = dimension_list_has(&options->dimensions, DIMENSION(CPU)) ? UINT32_MAX : 0;
	tally->has_labels = plan->labels->has_labels;
	for (size_t i = 0; options->needs & NEEDS_STACKS && i < event_count; i++)
		tally->wants_stacks |= event_has_stacks(&plan->recording->events.all.items[i]);
	tally->wants_stacks |= options->selection.follows_branches;
	tally->state = g_malloc0(plan->kind->state_size);
	tally->span.first = UINT64_MAX;
	observer_init(&tally->observer, plan->recording, plan->cache, selector_unwinder(selector));
	tally->observer.time_quantum = options->time_quantum;
	tally->observer.parallelism = options->parallelism;
	histogram_init(&tally->histogram, options->moments, plan->kind->weigh != NULL);
	key_cache_init(&tally->repeats);
	label_sets_init(&tally->label_sets, plan->labels);
	return tally;
}

struct tally *tally_copy(const struct tally *tally, const struct tally_plan *plan)
{
	struct tally *copy = tally_create(plan, tally->selector);
	histogram_copy(&copy->histogram, &tally->histogram);
	label_sets_copy(&copy->label_sets, &tally->label_sets);
	if (tally->state)
		plan->kind->state_copy(copy->state, tally->state);
	copy->span = tally->span;
	memcpy(copy->totals, tally->totals,
	       plan->recording->events.all.count * sizeof(*copy->totals));
	return copy;
}

void tally_destroy(struct tally *tally)
{
	observer_deinit(&tally->observer);
	histogram_deinit(&tally->histogram);
	key_cache_deinit(&tally->repeats);
	label_sets_deinit(&tally->label_sets);
	if (tally->plan->kind->state_deinit)
		tally->plan->kind->state_deinit(tally->state);
	g_free(tally->state);
	g_free(tally);
}

void tally_add_chunk(struct tally *tally, const struct chunk *chunk, struct buffer *summary)
{
	tally->summary = summary;
	observer_enter_chunk(&tally->observer, chunk);
	tally->plan->kind->add_chunk(tally, chunk);
	histogram_flush(&tally->histogram);
}

void tally_clear_weights(struct tally *tally)
{
	histogram_clear_weights(&tally->histogram);
	memset(tally->totals, 0, tally->plan->recording->events.all.count * sizeof(*tally->totals));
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
