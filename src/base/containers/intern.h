// A set of byte strings, numbered from 0 in the order that they came. A struct that serves as one
// must have its padding zeroed.
// Threads: one at a time. Ownership: the copies live in the arena that the table was given.
#pragma once

#include "base/arena.h"
#include "base/containers/hash_index.h"
#include "base/cursor.h"
#include "base/vector.h"

struct intern_table {
	VECTOR(struct bytes) all;
	struct hash_index index;
	struct arena *arena;
};

void intern_table_init(struct intern_table *table, struct arena *arena);
void intern_table_deinit(struct intern_table *table);

uint32_t intern(struct intern_table *table, const void *data, size_t size);

static inline uint32_t intern_string(struct intern_table *table, const char *text)
{
	return intern(table, text, strlen(text) + 1);
}

static inline const void *interned(const struct intern_table *table, uint32_t number)
{
	return table->all.items[number].data;
}

// The table's copy of `text`, so that equal texts have equal addresses. Passes NULL through.
const char *intern_copy(struct intern_table *table, const char *text);
// These make arrays in the arena: of the items, which must all have one size, and of the strings.
void *intern_table_items(const struct intern_table *table, size_t item_size);
const char **intern_table_strings(const struct intern_table *table);
