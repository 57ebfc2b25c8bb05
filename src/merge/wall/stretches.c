#include "merge/wall/stretches.h"

// A damaged time must not cut one stretch into billions. What lies beyond goes to the last slot.
#define MOST_SLOTS_PER_STRETCH 100000

void stretch_table_deinit(struct stretch_table *table)
{
	hash_index_deinit(&table->index);
	g_free(table->sums.items);
}

struct search {
	const struct stretch_sum *sums;
	const struct stretch_key *wanted;
};

static bool is_wanted(const void *context, uint32_t item)
{
	const struct search *search = context;
	const struct stretch_key *a = &search->sums[item].key, *b = search->wanted;
	return a->place == b->place && a->waker == b->waker && a->slot == b->slot &&
	       a->state == b->state && a->waker_kind == b->waker_kind &&
	       a->has_stack == b->has_stack;
}

static void add_whole(struct stretch_table *table, const struct stretch_key *key, uint64_t start,
		      uint64_t length)
{
	uint32_t hash = hash_u64((uintptr_t)key->place + key->state +
				 ((uintptr_t)key->waker + key->slot) * 1000003);
	uint32_t item = hash_index_find(&table->index, hash, is_wanted,
					&(struct search){ table->sums.items, key });
	if (item == HASH_INDEX_ABSENT) {
		item = hash_index_add(&table->index, hash);
		*VECTOR_PUSH(&table->sums) = (struct stretch_sum){ .key = *key };
	}
	struct stretch_sum *sum = &table->sums.items[item];
	sum->count++;
	sum->length += length;
	sum->longest = MAX(sum->longest, length);
	if (table->moments)
		moment_writer_add(table->moments, (struct moment){ start, length, item });
}

static void add_by_slots(struct stretch_table *table, struct stretch_key key, uint64_t start,
			 uint64_t end)
{
	uint64_t quantum = table->time_quantum;
	for (size_t slots = 1; start < end; slots++) {
		uint64_t length = end - start;
		if (quantum) {
			key.slot = start - start % quantum;
			if (slots < MOST_SLOTS_PER_STRETCH)
				length = MIN(length, quantum - start % quantum);
		}
		add_whole(table, &key, start, length);
		start += length;
	}
}

void stretch_table_add(struct stretch_table *table, struct stretch_key key, uint64_t start,
		       uint64_t end)
{
	if (table->keeps_waits_whole && key.has_stack) {
		key.slot = table->time_quantum ? start - start % table->time_quantum : 0;
		if (!table->times || range_set_holds(table->times, start))
			add_whole(table, &key, start, end - start);
		return;
	}
	if (!table->times) {
		add_by_slots(table, key, start, end);
		return;
	}
	const struct range_set_item *ranges = table->times->ranges.items;
	size_t count = table->times->ranges.count;
	for (size_t at = PARTITION_POINT(i, 0, count, ranges[i].last < start);
	     at < count && ranges[at].first < end; at++)
		add_by_slots(table, key, MAX(start, ranges[at].first),
			     ranges[at].last < end ? ranges[at].last + 1 : end);
}
