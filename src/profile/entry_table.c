#include "profile/entry_table.h"

void entry_table_init(struct entry_table *table, size_t expected_count)
{
	*table = (struct entry_table){ 0 };
	hash_index_init(&table->index, expected_count);
	VECTOR_RESERVE(&table->items, expected_count);
}

void entry_table_deinit(struct entry_table *table)
{
	hash_index_deinit(&table->index);
	g_free(table->items.items);
	arena_deinit(&table->arena);
}

uint32_t entry_table_append(struct entry_table *table, struct hashed_entry item)
{
	*VECTOR_PUSH(&table->items) = item;
	return hash_index_add(&table->index, item.hash);
}
