// Lists of sort keys, and the order of their values.
#include "base/containers/hash_index.h"
#include "profile/functions/identity.h"
#include "profile/rows/sort_key.h"

const struct sort_key *sort_key_named(const char *name)
{
	for (const struct sort_key *key = sort_keys(); key->name; key++)
		if (strcmp(key->name, name) == 0)
			return key;
	return NULL;
}

bool key_list_has(const struct key_list *list, const struct sort_key *key)
{
	for (unsigned i = 0; i < list->count; i++)
		if (list->keys[i] == key)
			return true;
	return false;
}

void key_list_add(struct key_list *list, const struct sort_key *key)
{
	if (key_list_has(list, key))
		return;
	g_assert(key && list->count < MOST_SORT_KEYS);
	list->keys[list->count++] = key;
}

void key_list_add_all(struct key_list *list, const struct key_list *more)
{
	for (unsigned i = 0; i < more->count; i++)
		key_list_add(list, more->keys[i]);
}

struct key_list key_list_of(const char *names)
{
	struct key_list list = { 0 };
	g_auto(GStrv) words = g_strsplit(names, ",", 0);
	for (char **word = words; *word; word++)
		key_list_add(&list, sort_key_named(*word));
	return list;
}

unsigned key_list_needs(const struct key_list *list)
{
	unsigned needs = 0;
	for (unsigned i = 0; i < list->count; i++)
		needs |= list->keys[i]->needs;
	return needs;
}

struct dimension_list key_list_dimensions(const struct key_list *list)
{
	struct dimension_list dimensions = { 0 };
	for (unsigned i = 0; i < list->count; i++)
		if (list->keys[i]->dimension)
			dimension_list_add(&dimensions, list->keys[i]->dimension);
	return dimensions;
}

bool key_list_needs_lines(const struct key_list *list)
{
	for (unsigned i = 0; i < list->count; i++)
		if (list->keys[i]->needs_lines)
			return true;
	return false;
}

// What has no name comes last.
static int compare_texts(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : COMPARE(!a, !b);
}

static int compare_owners(const struct profile_function *a, const struct profile_function *b)
{
	if (a == b || !a || !b)
		return COMPARE(!a, !b);
	return function_compare_binaries(a, b);
}

int key_value_compare(const struct key_value *a, const struct key_value *b)
{
	return COMPARE(a->number, b->number)
		       ?: compare_texts(a->text, b->text)
		       ?: compare_owners(a->function, b->function)
		       ?: COMPARE(a->offset, b->offset);
}

uint64_t key_value_hash(const struct key_value *value)
{
	uint64_t hash = value->number * 0x9e3779b97f4a7c15 + value->offset;
	if (value->text)
		hash ^= hash_bytes(value->text, strlen(value->text));
	if (value->function) {
		const char *owner = value->function->module->short_name;
		hash += hash_bytes(owner, strlen(owner));
	}
	return hash;
}
