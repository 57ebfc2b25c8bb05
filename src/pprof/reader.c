#include "pprof/reader.h"

#include "pprof/words.h"

struct budget {
	struct arena *arena;
	uint64_t left;
	bool is_spent;
};

static void *allocate(void *context, size_t size)
{
	struct budget *budget = context;
	budget->is_spent |= size > budget->left;
	if (budget->is_spent)
		return NULL;
	budget->left -= size;
	return arena_alloc(budget->arena, size);
}

static void leave(void *context G_GNUC_UNUSED, void *memory G_GNUC_UNUSED)
{
}

bool reader_unpack(struct bytes bytes, uint64_t most_memory, struct arena *arena,
		   const Pprof__Profile **ret)
{
	struct budget budget = { arena, .left = most_memory };
	ProtobufCAllocator allocator = { allocate, leave, &budget };
	*ret = pprof__profile__unpack(&allocator, bytes.size, bytes.data);
	return !budget.is_spent;
}

struct error *reader_damage(const char *what)
{
	return error_format("it is a damaged pprof profile: %s", what);
}

const char *reader_string(struct reader *reader, int64_t index)
{
	if ((uint64_t)index < reader->tables->n_string_table)
		return reader->tables->string_table[index];
	reader->bad_reference = "a string is missing";
	return "";
}

struct id_search {
	const struct id_map *map;
	uint64_t id;
};

static bool has_id(const void *key, uint32_t item)
{
	const struct id_search *search = key;
	return search->map->ids.items[item] == search->id;
}

uint32_t id_map_search(const struct id_map *map, uint64_t id)
{
	struct id_search search = { map, id };
	return hash_index_find(&map->index, hash_u64(id), has_id, &search);
}

int reader_label_key(const struct reader *reader, const char *word)
{
	const struct dimension_list *columns = &reader->part.profile->columns;
	for (unsigned i = 0; i < columns->count; i++)
		if (columns->rows[i]->name[0] == word[0] &&
		    strcmp(columns->rows[i]->name, word) == 0)
			return LABEL_KEY_COUNT + (int)i;
	return FIND_WORD(label_key_words, word);
}

const struct dimension *reader_dimension(const struct reader *reader, int key)
{
	if (key >= LABEL_KEY_COUNT)
		return reader->part.profile->columns.rows[key - LABEL_KEY_COUNT];
	return key < 0 ? NULL : dimension_named(label_key_words[key]);
}

void reader_keep_label(struct reader *reader, int key)
{
	const struct dimension *row = reader_dimension(reader, key);
	if (!row)
		return;
	dimension_list_add(&reader->part.profile->dimensions, row);
	if (row->group)
		dimension_list_add_group(&reader->part.profile->dimensions, row->group);
}

bool id_map_add(struct id_map *map, uint64_t id)
{
	if (!id || id_map_search(map, id) != HASH_INDEX_ABSENT)
		return false;
	*VECTOR_PUSH(&map->ids) = id;
	hash_index_add(&map->index, hash_u64(id));
	return true;
}
