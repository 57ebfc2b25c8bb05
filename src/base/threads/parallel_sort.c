// A sample sort: splitters drawn from the items cut their range into buckets, each item is moved to
// its bucket, and the buckets, small enough for the CPU's cache, are sorted on their own.
#include "base/threads/parallel_sort.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"
#include "base/search.h"

#define MOST_BUCKETS 256
#define LEAST_BUCKET_SIZE 1024
#define SAMPLES_PER_BUCKET 8

struct sort {
	char *items, *moved;
	size_t count, item_size;
	sort_compare *compare;
	void *context;

	size_t buckets; // The input is read in as many slices.
	char *samples;	// Sorted. Every SAMPLES_PER_BUCKET-th is a splitter.
	uint8_t *bucket_of;
	size_t (*places)[MOST_BUCKETS]; // By slice and bucket: first a count, then where they go.
	size_t bucket_starts[MOST_BUCKETS + 1];
};

static void draw_samples(struct sort *sort)
{
	size_t count = sort->buckets * SAMPLES_PER_BUCKET, size = sort->item_size;
	sort->samples = g_malloc_n(count, size);
	for (size_t i = 0; i < count; i++)
		memcpy(sort->samples + i * size, sort->items + i * sort->count / count * size,
		       size);
	qsort_r(sort->samples, count, size, sort->compare, sort->context);
}

static size_t slice_start(const struct sort *sort, size_t slice)
{
	return slice * sort->count / sort->buckets;
}

static void classify_slice(void *context, size_t slice, unsigned worker G_GNUC_UNUSED)
{
	struct sort *sort = context;
	size_t stride = SAMPLES_PER_BUCKET * sort->item_size, end = slice_start(sort, slice + 1);
	for (size_t i = slice_start(sort, slice); i < end; i++) {
		const char *item = sort->items + i * sort->item_size;
		size_t bucket = PARTITION_POINT(
			at, 0, sort->buckets - 1,
			sort->compare(sort->samples + (at + 1) * stride, item, sort->context) <= 0);
		sort->bucket_of[i] = (uint8_t)bucket;
		sort->places[slice][bucket]++;
	}
}

static void assign_places(struct sort *sort)
{
	size_t next = 0;
	for (size_t bucket = 0; bucket < sort->buckets; bucket++) {
		for (size_t slice = 0; slice < sort->buckets; slice++) {
			size_t count = sort->places[slice][bucket];
			sort->places[slice][bucket] = next;
			next += count;
		}
		sort->bucket_starts[bucket + 1] = next;
	}
}

static void move_slice(void *context, size_t slice, unsigned worker G_GNUC_UNUSED)
{
	struct sort *sort = context;
	size_t size = sort->item_size, end = slice_start(sort, slice + 1);
	for (size_t i = slice_start(sort, slice); i < end; i++)
		memcpy(sort->moved + sort->places[slice][sort->bucket_of[i]]++ * size,
		       sort->items + i * size, size);
}

static void sort_bucket(void *context, size_t bucket, unsigned worker G_GNUC_UNUSED)
{
	struct sort *sort = context;
	size_t start = sort->bucket_starts[bucket], size = sort->item_size;
	size_t count = sort->bucket_starts[bucket + 1] - start;
	memcpy(sort->items + start * size, sort->moved + start * size, count * size);
	qsort_r(sort->items + start * size, count, size, sort->compare, sort->context);
}

void parallel_sort(struct pool *pool, void *items, size_t count, size_t item_size,
		   sort_compare *compare, void *context)
{
	struct sort sort = {
		.items = items,
		.count = count,
		.item_size = item_size,
		.compare = compare,
		.context = context,
		.buckets = MIN(count / LEAST_BUCKET_SIZE, MOST_BUCKETS),
	};
	if (sort.buckets < 2) {
		if (count)
			qsort_r(items, count, item_size, compare, context);
		return;
	}
	sort.moved = pages_alloc(count * item_size);
	sort.bucket_of = g_malloc(count);
	sort.places = g_malloc0_n(sort.buckets, sizeof(*sort.places));
	draw_samples(&sort);
	pool_for(pool, sort.buckets, classify_slice, &sort);
	assign_places(&sort);
	pool_for(pool, sort.buckets, move_slice, &sort);
	pool_for(pool, sort.buckets, sort_bucket, &sort);
	g_free(sort.samples);
	g_free(sort.places);
	g_free(sort.bucket_of);
	g_free(sort.moved);
}
