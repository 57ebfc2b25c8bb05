// How many threads were on a CPU at the time of each sample.
// Threads: immutable once merge/parallelism_pass.h has made it.
#pragma once

#include <stdint.h>

#include "base/search.h"

#define PARALLELISM_UNKNOWN 0 // As a level: records were being lost. Such time has no latency.

struct parallelism_change {
	uint64_t time;
	uint32_t level;
};

// Only the changes that a sample has seen, in time order.
struct parallelism {
	const struct parallelism_change *changes;
	size_t count;
};

static inline uint32_t parallelism_at(const struct parallelism *parallelism, uint64_t time)
{
	const struct parallelism_change *changes = parallelism->changes;
	size_t next = PARTITION_POINT(i, 0, parallelism->count, changes[i].time <= time);
	return next ? changes[next - 1].level : 1;
}

// The part of the wall-clock time that a period stands for, where several threads ran at once. The
// scale keeps small periods from being rounded away, and is exact up to 8 threads.
#define LATENCY_SCALE 840

static inline uint64_t latency_of(uint64_t period, uint64_t level)
{
	return level ? period * LATENCY_SCALE / level : 0;
}
