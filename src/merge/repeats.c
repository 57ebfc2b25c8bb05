#include "merge/repeats.h"

#include "ingest/format/plain_sample.h"
#include "ingest/format/record_prefetch.h"
#include "merge/sample_key.h"
#include "merge/tally.h"

// Each step is a loop over so many samples, and fetches what the next step will read.
#define BATCH 64

// A slot of the tally's `repeats`. It holds the sums itself, so that a repeat misses the CPU's
// caches once, and not at its entry too.
struct repeat {
	struct key key;
	uint32_t item; // In the histogram.
	uint32_t samples, largest;
	uint64_t period;
};
_Static_assert(sizeof(struct repeat) == sizeof(struct key_slot), "it fills its slot");

// The samples that repeat none. They wait until there are enough for a batch.
struct news {
	struct new_sample {
		struct chunk_item item;
		uint32_t period;
		struct key key;
	} samples[BATCH];
	size_t count;
};

// Sums on their way to their entries.
struct due_sums {
	struct repeat repeats[BATCH];
	size_t count;
};

static struct hashed_entry *item_of(const struct tally *tally, const struct repeat *repeat)
{
	return &tally->histogram.entries.items.items[repeat->item];
}

static void add_to_entry(struct tally *tally, const struct repeat *repeat)
{
	struct profile_entry *entry = item_of(tally, repeat)->entry;
	entry_add(entry, &(struct profile_entry){ repeat->samples, repeat->period,
						  .largest = repeat->largest });
	tally->totals[entry->labels.event].samples += repeat->samples;
	tally->totals[entry->labels.event].period += repeat->period;
	if (tally->wants_stacks)
		unwinder_count_stacks(selector_unwinder(tally->selector), entry->labels.depth,
				      entry->labels.end, repeat->samples);
}

static void settle(struct tally *tally, struct due_sums *due)
{
	for (size_t i = 0; i < due->count; i++)
		prefetch(item_of(tally, &due->repeats[i]));
	for (size_t i = 0; i < due->count; i++) {
		prefetch(item_of(tally, &due->repeats[i])->entry);
		prefetch(&item_of(tally, &due->repeats[i])->entry->labels.end);
	}
	for (size_t i = 0; i < due->count; i++)
		add_to_entry(tally, &due->repeats[i]);
	due->count = 0;
}

static inline void take_sums(struct tally *tally, struct repeat *repeat, struct due_sums *due)
{
	due->repeats[due->count] = *repeat;
	due->count += repeat->samples > 0;
	repeat->period = repeat->samples = repeat->largest = 0;
	if (due->count == BATCH)
		settle(tally, due);
}

void repeats_settle(struct tally *tally)
{
	struct repeat *repeats = (struct repeat *)tally->repeats.buckets;
	struct due_sums due = { 0 };
	for (size_t i = 0; i < key_cache_slot_count(&tally->repeats); i++)
		take_sums(tally, &repeats[i], &due);
	settle(tally, &due);
}

// The long way. If the sample gets an entry, `ret` has its number after the next flush.
// `chain` may be NULL.
__attribute__((noinline, flatten)) static void look_up(struct tally *tally,
						       const struct chunk_item *item,
						       const struct split_chain *chain,
						       uint32_t *ret)
{
	struct selected_sample found;
	enum verdict verdict = tally_select(tally, item, &found);
	if (verdict == VERDICT_ADMITTED)
		histogram_tell_next_item(&tally->histogram, ret);
	if (verdict == VERDICT_ADMITTED && chain)
		chain_ends_learn(tally->plan->chain_ends, chain, &found.stack);
	if (verdict >= VERDICT_REJECTED)
		tally_add_sample(tally, item, &found, verdict, found.sample.period);
}

// The short way, with the same `ret`. The filter has admitted a sample with these ends before.
static bool add_by_ends(struct tally *tally, const struct new_sample *sample,
			const struct split_chain *chain, uint32_t *ret)
{
	const struct chunk_item *item = &sample->item;
	struct selected_sample found;
	if (!chain_ends_recall(tally->plan->chain_ends, chain, &found.stack) ||
	    found.stack.depth > tally->options->selection.unwind.max_stack ||
	    tally->has_labels[item->event->index])
		return false;
	found.sample.origin = plain_sample_origin(item->event, item->record);
	found.sample.cpumode = PERF_RECORD_MISC_USER;
	found.leaf_id = found.stack.site_ids[0];
	unwinder_count_stacks(selector_unwinder(tally->selector), found.stack.depth,
			      found.stack.end, 1);
	histogram_tell_next_item(&tally->histogram, ret);
	tally_add_sample(tally, item, &found, VERDICT_ADMITTED, sample->period);
	return true;
}

__attribute__((noinline)) static void add_news_with_chains(struct tally *tally,
							   const struct news *news, uint32_t *items)
{
	const struct known_callers *known =
		unwinder_known_callers(selector_unwinder(tally->selector));
	struct split_chain chains[BATCH];
	uint32_t site_ids[BATCH * SPLIT_CHAIN_ROOM], *room = site_ids;
	for (size_t i = 0; i < news->count; i++) {
		chains[i].run_ids = NULL;
		if (news->samples[i].key.low)
			room = chain_split(tally->plan->chain_ends, known, &news->samples[i].item,
					   room, &chains[i]);
	}
	for (size_t i = 0; i < news->count; i++)
		if (!add_by_ends(tally, &news->samples[i], &chains[i], &items[i]))
			look_up(tally, &news->samples[i].item, &chains[i], &items[i]);
}

// It takes a free slot, or else the one with fewer repeats: most keys come only once.
static void remember(struct tally *tally, struct key key, uint32_t item, struct due_sums *due)
{
	if (key_cache_find(&tally->repeats, key))
		return; // It was new twice in one batch.
	struct repeat *ways = key_cache_make_room(&tally->repeats, key);
	struct repeat *way = &ways[(ways[0].key.low != 0) &
				   (!ways[1].key.low | (ways[1].samples < ways[0].samples))];
	take_sums(tally, way, due);
	*way = (struct repeat){ key, .item = item };
}

static void count_news(struct tally *tally, struct news *news, struct due_sums *due)
{
	uint32_t items[BATCH];
	for (size_t i = 0; i < news->count; i++) {
		items[i] = HASH_INDEX_ABSENT;
		prefetch_fields(news->samples[i].item.record);
	}
	if (tally->wants_stacks && !selector_tests_stacks(tally->selector))
		add_news_with_chains(tally, news, items);
	else
		for (size_t i = 0; i < news->count; i++)
			look_up(tally, &news->samples[i].item, NULL, &items[i]);
	histogram_flush(&tally->histogram);
	for (size_t i = 0; i < news->count; i++)
		if (items[i] != HASH_INDEX_ABSENT && news->samples[i].key.low)
			remember(tally, news->samples[i].key, items[i], due);
	news->count = 0;
}

// False if it repeats none.
static inline bool count_repeat(struct tally *tally, const struct keyed_sample *sample)
{
	struct repeat *repeat =
		sample->key.low ? key_cache_find(&tally->repeats, sample->key) : NULL;
	if (!repeat || repeat->samples == UINT32_MAX)
		return false;
	tally->span.first = MIN(tally->span.first, sample->time);
	tally->span.last = MAX(tally->span.last, sample->time);
	repeat->samples++;
	repeat->period += sample->period;
	repeat->largest = MAX(repeat->largest, sample->period);
	if (tally->histogram.moments)
		moment_writer_add(tally->histogram.moments,
				  (struct moment){ sample->time, sample->period, repeat->item });
	return true;
}

void repeats_add_chunk(struct tally *tally, const struct chunk *chunk)
{
	g_autofree struct key_maker *maker = key_maker_create(tally);
	struct chunk_reader reader = chunk_read(chunk);
	struct chunk_item items[BATCH];
	struct keyed_sample keyed[BATCH];
	struct news news = { 0 };
	struct due_sums due = { 0 };
	for (size_t count; (count = chunk_next_items(&reader, items, BATCH));) {
		count = key_maker_make(maker, items, count, &tally->repeats, keyed);
		for (const struct keyed_sample *sample = keyed; sample < keyed + count; sample++) {
			if (count_repeat(tally, sample))
				continue;
			news.samples[news.count++] =
				(struct new_sample){ *sample->item, sample->period, sample->key };
			if (news.count == BATCH)
				count_news(tally, &news, &due);
		}
	}
	count_news(tally, &news, &due);
	settle(tally, &due);
}
