#include "output/pgo/trace_table.h"

#define CACHE_SLOTS (1 << TRACE_CACHE_BITS)
#define FEWEST_TRACES_TO_CACHE 512 // Each worker has tables for each binary, and most stay small.

void trace_table_init(struct trace_table *table)
{
	*table = (struct trace_table){ 0 };
	hash_index_init(&table->index, 0);
}

void trace_table_deinit(struct trace_table *table)
{
	hash_index_deinit(&table->index);
	g_free(table->all.items);
	g_free(table->cache);
}

struct trace_probe {
	const struct trace *all;
	uint64_t from, to, end;
};

static bool trace_matches(const void *key, uint32_t item)
{
	const struct trace_probe *probe = key;
	const struct trace *trace = &probe->all[item];
	return trace->from == probe->from && trace->to == probe->to && trace->end == probe->end;
}

__attribute__((always_inline)) static inline void add(struct trace_table *table, struct trace trace)
{
	const struct trace_probe probe = { table->all.items, trace.from, trace.to, trace.end };
	uint32_t hash = hash_u64(trace.from + (trace.to << 21) + (trace.end << 42));
	uint32_t item = hash_index_find(&table->index, hash, trace_matches, &probe);
	if (G_UNLIKELY(item == HASH_INDEX_ABSENT)) {
		hash_index_add(&table->index, hash);
		*VECTOR_PUSH(&table->all) = trace;
		return;
	}
	table->all.items[item].count += trace.count;
	table->all.items[item].mispredicts += trace.mispredicts;
}

static void write_back(struct trace_table *table, struct cached_trace slot)
{
	if (slot.count)
		add(table, (struct trace){ (uint64_t)slot.from - 1, (uint64_t)slot.to - 1,
					   (uint64_t)slot.end - 1, slot.count, slot.mispredicts });
}

void trace_table_count_slowly(struct trace_table *table, uint64_t from, uint64_t to, uint64_t end,
			      bool was_mispredicted)
{
	if (!table->cache && table->all.count >= FEWEST_TRACES_TO_CACHE)
		table->cache = g_new0(struct cached_trace, CACHE_SLOTS);
	if (!table->cache || ((from + 1) | (to + 1) | (end + 1)) > UINT32_MAX) {
		add(table, (struct trace){ from, to, end, 1, was_mispredicted });
		return;
	}
	struct cached_trace *slot = trace_table_slot(table, from, to, end);
	write_back(table, *slot);
	*slot = (struct cached_trace){ (uint32_t)(from + 1), (uint32_t)(to + 1),
				       (uint32_t)(end + 1), 1, was_mispredicted };
}

static void empty_cache(struct trace_table *table)
{
	for (size_t i = 0; table->cache && i < CACHE_SLOTS; i++)
		write_back(table, table->cache[i]);
	g_clear_pointer(&table->cache, g_free);
}

void trace_table_add_all(struct trace_table *sum, struct trace_table *part)
{
	empty_cache(sum);
	empty_cache(part);
	for (size_t i = 0; i < part->all.count; i++)
		add(sum, part->all.items[i]);
}
