#include "merge/details.h"

void detail_table_init(struct detail_table *table)
{
	*table = (struct detail_table){ 0 };
	hash_index_init(&table->index, 0);
}

void detail_table_deinit(struct detail_table *table)
{
	hash_index_deinit(&table->index);
	g_free(table->details.items);
	arena_deinit(&table->texts);
}

struct detail_key {
	const struct detail *known, *wanted;
};

static bool detail_matches(const void *data, uint32_t item)
{
	const struct detail_key *key = data;
	const struct detail *a = &key->known[item], *b = key->wanted;
	return memcmp(&a->numbers, &b->numbers, sizeof(a->numbers)) == 0 &&
	       g_strcmp0(a->trace, b->trace) == 0;
}

uint32_t detail_table_number(struct detail_table *table, const struct detail *detail)
{
	uint32_t hash = (uint32_t)hash_bytes(&detail->numbers, sizeof(detail->numbers));
	if (detail->trace)
		hash ^= (uint32_t)hash_bytes(detail->trace, strlen(detail->trace));
	struct detail_key key = { table->details.items, detail };
	uint32_t number = hash_index_find(&table->index, hash, detail_matches, &key);
	if (number != HASH_INDEX_ABSENT)
		return number;
	*VECTOR_PUSH(&table->details) = (struct detail){
		detail->numbers, detail->trace ? arena_strdup(&table->texts, detail->trace) : NULL
	};
	return hash_index_add(&table->index, hash);
}
