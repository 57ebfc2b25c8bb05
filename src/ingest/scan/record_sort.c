#include "ingest/scan/record_sort.h"

#include "base/run_sort.h"

static inline uint64_t time_of(const void *ref)
{
	return ((const struct record_ref *)ref)->time;
}

static inline uint64_t cpu_of(const void *ref)
{
	return ((const struct record_ref *)ref)->cpu;
}

void records_sort(struct record_ref *refs, size_t count, enum chunk_order order)
{
	if (order == CHUNKS_BY_CPU)
		run_sort(refs, count, sizeof(*refs), cpu_of);
	else
		run_sort(refs, count, sizeof(*refs), time_of);
}
