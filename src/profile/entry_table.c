#include "profile/entry_table.h"

#include "base/pages.h"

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

// Unlike a vector's own growth, this gives huge pages.
static void grow_items(struct entry_table *table)
{
	g_autofree struct hashed_entry *old = table->items.items;
	table->items.capacity = MAX(4 * table->items.capacity, 16);
	table->items.items = pages_alloc(table->items.capacity * sizeof(*old));
	if (old)
		memcpy(table->items.items, old, table->items.count * sizeof(*old));
}

uint32_t entry_table_append(struct entry_table *table, struct hashed_entry item)
{
	if (G_UNLIKELY(table->items.count == table->items.capacity))
		grow_items(table);
	table->items.items[table->items.count++] = item;
	return hash_index_add(&table->index, item.hash);
}
