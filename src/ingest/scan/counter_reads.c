#include "ingest/scan/counter_reads.h"

#include "base/containers/hash_index.h"

// A first total is out of line if it exceeds so many of the sample's periods, and so many times
// the counter's largest later rise.
#define MOST_PERIODS 8
#define MOST_RISES 2

struct counter {
	uint64_t id;
	int32_t tid;
	uint64_t last_value;
};

// A read that waits for those before it.
struct held_read {
	struct settled *read;
	const struct settled *end; // Of its segment's. The rest of its group lies before that.
};

struct counter_reads {
	bool holds_reads;
	VECTOR(struct held_read) held;
	struct hash_index index;
	VECTOR(struct counter) counters;
	struct counter wanted;
};

struct counter_reads *counter_reads_create(bool holds_reads)
{
	struct counter_reads *reads = g_new0(struct counter_reads, 1);
	reads->holds_reads = holds_reads;
	hash_index_init(&reads->index, 0);
	return reads;
}

void counter_reads_destroy(struct counter_reads *reads)
{
	hash_index_deinit(&reads->index);
	g_free(reads->counters.items);
	g_free(reads->held.items);
	g_free(reads);
}

// An inherited counter has one id, but a total for each thread.
static struct counter counter_of(const struct settled *read)
{
	return (struct counter){ .id = read->counter_id,
				 .tid = read->event->attr.inherit ? read->tid : 0 };
}

static int compare_counters(struct counter a, struct counter b)
{
	return COMPARE(a.id, b.id) ?: COMPARE(a.tid, b.tid);
}

static bool is_wanted(const void *key, uint32_t item)
{
	const struct counter_reads *reads = key;
	return !compare_counters(reads->counters.items[item], reads->wanted);
}

static void settle(struct counter_reads *reads, struct settled *read)
{
	reads->wanted = counter_of(read);
	uint32_t hash = hash_u64(reads->wanted.id * 0x100000001b3 + (uint32_t)reads->wanted.tid);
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

void counter_reads_add(struct counter_reads *reads, struct segment *segment)
{
	struct settled *all = segment->settled.items;
	for (size_t i = 0; i < segment->settled.count; i++) {
		if (!all[i].is_counter || !all[i].event)
			continue;
		if (reads->holds_reads)
			*VECTOR_PUSH(&reads->held) =
				(struct held_read){ &all[i], all + segment->settled.count };
		else
			settle(reads, &all[i]);
	}
}

// By counter, and then from the oldest on.
static int compare_held(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const struct settled *a = ((const struct held_read *)left)->read;
	const struct settled *b = ((const struct held_read *)right)->read;
	return compare_counters(counter_of(a), counter_of(b))
		       ?: COMPARE(a->time, b->time) ?: COMPARE(a->period, b->period);
}

// In a buffer that has wrapped, or a file that takes up where another ended, the oldest total holds
// the counts of all earlier samples. No record tells of that, but it shows in the leader, which
// else rises by about its period.
static bool follows_missing_reads(const struct held_read *oldest, const struct held_read *end)
{
	uint64_t largest_rise = 0;
	for (const struct held_read *later = oldest + 1; later < end; later++)
		largest_rise = MAX(largest_rise, later->read->period);
	const struct settled *read = oldest->read;
	return !read->is_repeat && read->period / MOST_PERIODS > read->sample_period &&
	       read->period / MOST_RISES > largest_rise;
}

static void drop_group(const struct held_read *leader)
{
	leader->read->period = 0;
	for (struct settled *read = leader->read + 1; read < leader->end && read->is_repeat; read++)
		read->period = 0;
}

uint64_t counter_reads_finish(struct counter_reads *reads)
{
	struct held_read *held = reads->held.items;
	size_t count = reads->held.count;
	g_qsort_with_data(held, (int)count, sizeof(*held), compare_held, NULL);
	for (size_t i = 0; i < count; i++)
		settle(reads, held[i].read);

	uint64_t dropped = 0;
	for (size_t first = 0, end = 0; first < count; first = end) {
		struct counter counter = counter_of(held[first].read);
		while (end < count && !compare_counters(counter_of(held[end].read), counter))
			end++;
		if (follows_missing_reads(&held[first], &held[end])) {
			drop_group(&held[first]);
			dropped++;
		}
	}
	return dropped;
}
