// Counts traces. A billion bytes of branch stacks hold 40 million, but few distinct ones.
// Threads: one at a time.
#pragma once

#include "base/containers/hash_index.h"
#include "base/vector.h"

#define ELSEWHERE UINT64_MAX // In another binary, or not known.
#define TRACE_CACHE_BITS 14

// A taken branch, and the run of code from its target up to and with the next taken branch.
struct trace {
	uint64_t from, to, end;
	uint64_t count, mispredicts;
};

// Its offsets are one more, so that ELSEWHERE fits too.
struct cached_trace {
	uint32_t from, to, end;
	uint16_t count, mispredicts;
};

struct trace_table {
	VECTOR(struct trace) all; // In no order. It lacks what is still in the cache.
	struct hash_index index;
	// Finding a trace in `all` waits for memory twice. Here each has only one place, and the
	// frequent ones stay in the CPU's caches. NULL while the table is small.
	struct cached_trace *cache;
};

void trace_table_init(struct trace_table *table);
void trace_table_deinit(struct trace_table *table);
// Both are whole afterwards.
void trace_table_add_all(struct trace_table *sum, struct trace_table *part);

void trace_table_count_slowly(struct trace_table *table, uint64_t from, uint64_t to, uint64_t end,
			      bool was_mispredicted);

static inline struct cached_trace *trace_table_slot(const struct trace_table *table, uint64_t from,
						    uint64_t to, uint64_t end)
{
	uint32_t hash = (uint32_t)(from * 0x9e3779b1 + to * 0x85ebca6b + end * 0xc2b2ae35);
	return &table->cache[hash >> (32 - TRACE_CACHE_BITS)];
}

static inline void trace_table_count(struct trace_table *table, uint64_t from, uint64_t to,
				     uint64_t end, bool was_mispredicted)
{
	if (G_LIKELY(table->cache)) {
		struct cached_trace *slot = trace_table_slot(table, from, to, end);
		if (G_LIKELY(slot->from == from + 1 && slot->to == to + 1 && slot->end == end + 1 &&
			     slot->count < UINT16_MAX)) {
			slot->count++;
			slot->mispredicts += was_mispredicted;
			return;
		}
	}
	trace_table_count_slowly(table, from, to, end, was_mispredicted);
}
