#include "base/containers/intern.h"

struct search {
	const struct intern_table *table;
	struct bytes wanted;
};

void intern_table_init(struct intern_table *table, struct arena *arena)
{
	*table = (struct intern_table){ .arena = arena };
	hash_index_init(&table->index, 0);
}

void intern_table_deinit(struct intern_table *table)
{
	g_free(table->all.items);
	hash_index_deinit(&table->index);
}

static bool is_wanted(const void *key, uint32_t number)
{
	const struct search *search = key;
	struct bytes item = search->table->all.items[number];
	return item.size == search->wanted.size &&
	       memcmp(item.data, search->wanted.data, item.size) == 0;
}

uint32_t intern(struct intern_table *table, const void *data, size_t size)
{
	uint32_t hash = (uint32_t)hash_bytes(data, size);
	struct search search = { table, { data, size } };
	uint32_t number = hash_index_find(&table->index, hash, is_wanted, &search);
	if (number != HASH_INDEX_ABSENT)
		return number;
	*VECTOR_PUSH(&table->all) = (struct bytes){ arena_copy(table->arena, data, size), size };
	return hash_index_add(&table->index, hash);
}

const char *intern_copy(struct intern_table *table, const char *text)
{
	return text ? interned(table, intern_string(table, text)) : NULL;
}

void *intern_table_items(const struct intern_table *table, size_t item_size)
{
	uint8_t *items = arena_alloc(table->arena, table->all.count * item_size);
	for (uint32_t i = 0; i < table->all.count; i++)
		memcpy(items + i * item_size, interned(table, i), item_size);
	return items;
}

const char **intern_table_strings(const struct intern_table *table)
{
	const char **strings = ARENA_NEW(table->arena, const char *, table->all.count);
	for (uint32_t i = 0; i < table->all.count; i++)
		strings[i] = interned(table, i);
	return strings;
}
