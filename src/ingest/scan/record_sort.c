// perf writes one CPU's buffer after the other, so a segment is a few runs that are in order
// already. Merging them takes a pass or two, where a general sort takes fifteen.
#include "ingest/scan/record_sort.h"

static inline uint64_t key_of(const struct record_ref *ref, bool by_cpu)
{
	return by_cpu ? ref->cpu : ref->time;
}

static size_t end_of_run(const struct record_ref *refs, size_t at, size_t count, bool by_cpu)
{
	while (++at < count && key_of(&refs[at - 1], by_cpu) <= key_of(&refs[at], by_cpu))
		continue;
	return MIN(at, count);
}

// The left run is set aside first, so that the result can take the place of both.
static void merge_runs(struct record_ref *refs, size_t middle, size_t end, bool by_cpu,
		       struct record_ref *spare)
{
	const struct record_ref *left = spare, *right = refs + middle, *right_end = refs + end;
	const struct record_ref *left_end = mempcpy(spare, refs, middle * sizeof(*refs));
	while (left < left_end && right < right_end) {
		bool takes_right = key_of(right, by_cpu) < key_of(left, by_cpu);
		*refs++ = *(takes_right ? right : left);
		right += takes_right;
		left += !takes_right;
	}
	memcpy(refs, left, (size_t)(left_end - left) * sizeof(*refs));
}

void records_sort(struct record_ref *refs, size_t count, enum chunk_order order)
{
	bool by_cpu = order == CHUNKS_BY_CPU;
	struct record_ref *spare = NULL;
	while (end_of_run(refs, 0, count, by_cpu) < count) {
		spare = spare ?: g_new(struct record_ref, count);
		for (size_t start = 0, end; start < count; start = end) {
			size_t middle = end_of_run(refs, start, count, by_cpu);
			end = end_of_run(refs, middle, count, by_cpu);
			if (middle < end)
				merge_runs(refs + start, middle - start, end - start, by_cpu,
					   spare);
		}
	}
	g_free(spare);
}
