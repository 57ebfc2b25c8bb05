#include "merge/repeats.h"

#include "base/pages.h"
#include "ingest/format/plain_sample.h"
#include "ingest/format/record_prefetch.h"
#include "merge/sample_key.h"
#include "merge/tally.h"

#define FEWEST_BUCKETS (1 << 9)
#define MOST_BUCKETS (1 << 17)
#define GROWTH 4
#define BATCH 64 // Samples, whose cache misses overlap.

// It holds the sums itself, so that a repeat misses the CPU's caches once, and not at its entry
// too.
struct repeat {
	struct sample_key key;
	uint32_t item_plus_one; // In the histogram; 0 in a free place.
	uint32_t samples, largest;
	uint64_t period;
};

struct repeat_bucket {
	struct repeat ways[2];
};
_Static_assert(sizeof(struct repeat_bucket) == CACHE_LINE, "a look-up reads one line");

// Each step is a loop over a whole batch, and fetches what the next step will read.
struct batch {
	struct chunk_item items[BATCH];
	struct keyed_sample keyed[BATCH];
	const struct keyed_sample *news[BATCH];
	size_t item_count, keyed_count, new_count;
};

static struct repeat_bucket *bucket_for(const struct repeats *repeats, struct sample_key key)
{
	return &repeats->buckets[key.low & repeats->mask];
}

// The one that has the key, if either does.
static struct repeat *likely_way(struct repeat_bucket *bucket, struct sample_key key)
{
	return &bucket->ways[bucket->ways[1].key.high == key.high];
}

static bool has_key(const struct repeat *repeat, struct sample_key key)
{
	return repeat->key.high == key.high && repeat->key.low == key.low && repeat->item_plus_one;
}

// A free one, or else the one with fewer repeats: most keys come only once.
static struct repeat *way_to_replace(struct repeat_bucket *bucket)
{
	struct repeat *ways = bucket->ways;
	return &ways[ways[0].item_plus_one &&
		     (!ways[1].item_plus_one || ways[1].samples < ways[0].samples)];
}

static void grow(struct repeats *repeats)
{
	g_autofree struct repeat_bucket *old = repeats->buckets;
	size_t old_count = old ? repeats->mask + 1 : 0;
	size_t count = MAX(GROWTH * old_count, FEWEST_BUCKETS);
	repeats->buckets = pages_alloc_zeroed(count * sizeof(*old));
	repeats->mask = (uint32_t)count - 1;
	for (size_t i = 0; i < old_count; i++)
		for (const struct repeat *way = old[i].ways; way < old[i].ways + 2; way++)
			if (way->item_plus_one)
				*way_to_replace(bucket_for(repeats, way->key)) = *way;
}

static struct hashed_entry *item_of(const struct tally *tally, const struct repeat *repeat)
{
	return &tally->histogram.entries.items.items[repeat->item_plus_one - 1];
}

static void settle(struct tally *tally, struct repeat *repeat)
{
	struct profile_entry *entry = item_of(tally, repeat)->entry;
	entry_add(entry, &(struct profile_entry){ repeat->samples, repeat->period,
						  .largest = repeat->largest });
	tally->totals[entry->labels.event].samples += repeat->samples;
	tally->totals[entry->labels.event].period += repeat->period;
	if (tally->wants_stacks)
		unwinder_count_stacks(selector_unwinder(tally->selector), entry->labels.depth,
				      entry->labels.end, repeat->samples);
	repeat->period = repeat->samples = repeat->largest = 0;
}

static void settle_buckets(struct tally *tally, struct repeat_bucket *buckets, size_t count)
{
	struct repeat *due[2 * BATCH];
	size_t due_count = 0;
	for (size_t i = 0; i < 2 * count; i++) {
		due[due_count] = &buckets[i / 2].ways[i % 2];
		due_count += due[due_count]->samples > 0;
	}
	for (size_t i = 0; i < due_count; i++)
		prefetch(item_of(tally, due[i]));
	for (size_t i = 0; i < due_count; i++) {
		prefetch(item_of(tally, due[i])->entry);
		prefetch(&item_of(tally, due[i])->entry->labels.end);
	}
	for (size_t i = 0; i < due_count; i++)
		settle(tally, due[i]);
}

void repeats_settle(struct tally *tally)
{
	_Static_assert(FEWEST_BUCKETS % BATCH == 0, "there are whole batches of buckets");
	const struct repeats *repeats = &tally->repeats;
	for (size_t at = 0; repeats->buckets && at <= repeats->mask; at += BATCH)
		settle_buckets(tally, &repeats->buckets[at], BATCH);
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
		chain_ends_learn(&tally->chain_ends, chain, &found.stack);
	if (verdict >= VERDICT_REJECTED)
		tally_add_sample(tally, item, &found, verdict, found.sample.period);
}

// Of large records, keys need no more.
static const struct chunk_item *prefetch_starts(const struct chunk_item *item,
						const struct chunk_item *end)
{
	for (; item < end; item++) {
		prefetch(item->record);
		prefetch((const char *)item->record + CACHE_LINE - 1);
	}
	return end;
}

static void make_keys(struct tally *tally, struct key_maker *maker, struct batch *batch)
{
	struct keyed_sample *next = batch->keyed;
	const struct chunk_item *fetched = batch->items;
	for (const struct chunk_item *item = batch->items; item < batch->items + batch->item_count;
	     item++) {
		if (item->record->size <= LARGEST_STREAMED_RECORD)
			prefetch_stream(item->record);
		else if (item >= fetched)
			fetched = prefetch_starts(item, batch->items + batch->item_count);
		if (!item->event || !selector_admits_event(tally->selector, item->event))
			continue;
		if (key_maker_make(maker, item, next) && next->period <= UINT32_MAX)
			next++;
		else
			look_up(tally, item, NULL, NULL);
	}
	batch->keyed_count = (size_t)(next - batch->keyed);
	// Close together, so that their misses in the TLB overlap too.
	for (size_t i = 0; i < batch->keyed_count; i++)
		prefetch(bucket_for(&tally->repeats, batch->keyed[i].key));
}

static void count_repeats(struct tally *tally, struct batch *batch)
{
	struct time_range span = tally->span;
	size_t new_count = 0;
	for (const struct keyed_sample *sample = batch->keyed;
	     sample < batch->keyed + batch->keyed_count; sample++) {
		struct repeat *repeat =
			likely_way(bucket_for(&tally->repeats, sample->key), sample->key);
		if (!has_key(repeat, sample->key)) {
			batch->news[new_count++] = sample;
			continue;
		}
		span = (struct time_range){ MIN(span.first, sample->time),
					    MAX(span.last, sample->time) };
		repeat->period += sample->period;
		repeat->largest = MAX(repeat->largest, (uint32_t)sample->period);
		if (G_UNLIKELY(++repeat->samples == UINT32_MAX))
			settle(tally, repeat);
		if (tally->histogram.moments)
			moment_writer_add(tally->histogram.moments,
					  (struct moment){ sample->time, sample->period,
							   repeat->item_plus_one - 1 });
	}
	tally->span = span;
	batch->new_count = new_count;
}

static void remember(struct tally *tally, struct sample_key key, uint32_t item)
{
	struct repeats *repeats = &tally->repeats;
	if (has_key(likely_way(bucket_for(repeats, key), key), key))
		return; // It was new twice in one batch.
	if (repeats->mask + 1 < MOST_BUCKETS && ++repeats->stores > 2 * repeats->mask)
		grow(repeats);
	struct repeat *way = way_to_replace(bucket_for(repeats, key));
	if (way->samples)
		settle(tally, way);
	*way = (struct repeat){ key, .item_plus_one = item + 1 };
}

// The short way, with the same `ret`. The filter has admitted a sample with these ends before.
static bool add_by_ends(struct tally *tally, const struct keyed_sample *keyed,
			const struct split_chain *chain, uint32_t *ret)
{
	const struct chunk_item *item = keyed->item;
	struct selected_sample found;
	if (!chain_ends_recall(&tally->chain_ends, chain, &found.stack) ||
	    found.stack.depth > tally->options->selection.unwind.max_stack ||
	    tally->has_labels[item->event->index])
		return false;
	found.sample.origin = plain_sample_origin(item->event, item->record);
	found.sample.cpumode = PERF_RECORD_MISC_USER;
	found.leaf_id = found.stack.site_ids[0];
	unwinder_count_stacks(selector_unwinder(tally->selector), found.stack.depth,
			      found.stack.end, 1);
	histogram_tell_next_item(&tally->histogram, ret);
	tally_add_sample(tally, item, &found, VERDICT_ADMITTED, keyed->period);
	return true;
}

__attribute__((noinline)) static void
add_news_with_chains(struct tally *tally, const struct batch *batch, uint32_t *items)
{
	const struct known_callers *known =
		unwinder_known_callers(selector_unwinder(tally->selector));
	struct split_chain chains[BATCH];
	uint32_t site_ids[BATCH * SPLIT_CHAIN_ROOM], *room = site_ids;
	for (size_t i = 0; i < batch->new_count; i++)
		room = chain_split(known, batch->news[i]->item, room, &chains[i]);
	for (size_t i = 0; i < batch->new_count; i++)
		chain_ends_prefetch(&tally->chain_ends, &chains[i]);
	for (size_t i = 0; i < batch->new_count; i++)
		if (!add_by_ends(tally, batch->news[i], &chains[i], &items[i]))
			look_up(tally, batch->news[i]->item, &chains[i], &items[i]);
}

static void count_news(struct tally *tally, const struct batch *batch)
{
	uint32_t items[BATCH];
	for (size_t i = 0; i < batch->new_count; i++) {
		items[i] = HASH_INDEX_ABSENT;
		prefetch_fields(batch->news[i]->item->record);
	}
	if (tally->wants_stacks && !selector_tests_stacks(tally->selector))
		add_news_with_chains(tally, batch, items);
	else
		for (size_t i = 0; i < batch->new_count; i++)
			look_up(tally, batch->news[i]->item, NULL, &items[i]);
	histogram_flush(&tally->histogram);
	for (size_t i = 0; i < batch->new_count; i++)
		if (items[i] != HASH_INDEX_ABSENT)
			remember(tally, batch->news[i]->key, items[i]);
}

void repeats_add_chunk(struct tally *tally, const struct chunk *chunk)
{
	if (!tally->repeats.buckets)
		grow(&tally->repeats);
	g_autofree struct key_maker *maker = key_maker_create(tally);
	struct chunk_reader reader = chunk_read(chunk);
	struct batch batch;
	while ((batch.item_count = chunk_next_items(&reader, batch.items, BATCH))) {
		make_keys(tally, maker, &batch);
		count_repeats(tally, &batch);
		count_news(tally, &batch);
	}
}
