// The types of one binary, laid out member by member when they are first needed.
// Threads: for the one that holds the handle. Ownership: the table owns its types.
#pragma once

#include <elfutils/libdw.h>

#include "symcache/types/data_type.h"

#define DEEPEST_MEMBER 24

struct type_table *type_table_create(void);
void type_table_destroy(struct type_table *table);

// An offset from the start of some data, to which any multiple of `stride` may be added.
struct data_place {
	uint64_t offset;
	uint8_t stride;
};

struct typed_place {
	struct data_access access;
	const struct laid_out_type *layout; // NULL if the type is unknown.
};

// These find no type if the place lies outside the data, or if the stride may lead to another
// member. An array stands for its element.
struct typed_place type_table_in_variable(struct type_table *table, Dwarf_Die type,
					  struct data_place place);
// In what the pointer at `holder` points to, if there is one.
struct typed_place type_table_behind_pointer(struct type_table *table, struct typed_place holder,
					     struct data_place place);

// For two known views of one place: whether `inner` is `outer`, a part of it, or its bytes.
bool typed_place_holds(struct typed_place outer, struct typed_place inner);
