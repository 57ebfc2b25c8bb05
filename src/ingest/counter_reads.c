#include "ingest/counter_reads.h"

#include "base/hash_index.h"

struct counter {
	uint64_t id;
	int32_t tid;
	uint64_t last_value;
};

struct counter_reads {
	struct hash_index index;
	VECTOR(struct counter) counters;
	struct counter wanted;
};

struct counter_reads *counter_reads_create(void)
{
	struct counter_reads *reads = g_new0(struct counter_reads, 1);
	hash_index_init(&reads->index, 0);
	return reads;
}

void counter_reads_destroy(struct counter_reads *reads)
{
	hash_index_deinit(&reads->index);
	g_free(reads->counters.items);
	g_free(reads);
}

static bool is_wanted(const void *key, uint32_t item)
{
	const struct counter_reads *reads = key;
	const struct counter *counter = &reads->counters.items[item];
	return counter->id == reads->wanted.id && counter->tid == reads->wanted.tid;
}

void counter_reads_settle(struct counter_reads *reads, struct segment *segment)
{
	for (size_t i = 0; i < segment->settled.count; i++) {
		struct settled *read = &segment->settled.items[i];
		if (!read->is_counter || !read->event)
			continue;
		// An inherited counter has one id, but a total for each thread.
		int32_t tid = read->event->attr.inherit ? read->tid : 0;
		reads->wanted = (struct counter){ .id = read->counter_id, .tid = tid };
		uint32_t hash = hash_u64(read->counter_id * 0x100000001b3 + (uint32_t)tid);
		uint32_t item = hash_index_find(&reads->index, hash, is_wanted, reads);
		if (item == HASH_INDEX_ABSENT) {
			item = hash_index_add(&reads->index, hash);
			*VECTOR_PUSH(&reads->counters) = reads->wanted;
		}
		uint64_t value = read->period, *last = &reads->counters.items[item].last_value;
		// A total that fell has started again, as with a reused tid.
		read->period = value >= *last ? value - *last : value;
		*last = value;
	}
}
