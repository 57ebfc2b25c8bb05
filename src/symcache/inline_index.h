// Our own indexes of a compilation unit's entries: where its functions lie, and what is inlined
// into one of them. dwarf_getscopes() is a thousand times slower, and misses most of Rust, clang
// and LTO. Threads: one builds an index, on a handle that it holds; then any may search it.
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "symcache/range_map.h"

struct function_list {
	struct range_map map; // Its items index `entries`.
	VECTOR(Dwarf_Off) entries;
};

struct inlined_call {
	const char *name;    // The linkage name, else the plain one, else NULL.
	uint32_t caller;     // Another call, or RANGE_MAP_ABSENT for the function itself.
	uint32_t file, line; // Of the call. The file is a number in the unit's line table.
};

struct inline_index {
	struct range_map map; // The highest item at an address is the innermost call.
	VECTOR(struct inlined_call) calls;
};

// These fill a zeroed index. False tells of damage; what came before it is kept.
bool function_list_read(struct function_list *list, Dwarf_Die *unit);
bool inline_index_read(struct inline_index *index, Dwarf_Die *function);
void function_list_deinit(struct function_list *list);
void inline_index_deinit(struct inline_index *index);

// Adds the code of `die` that the linker kept. False if there is none.
bool range_map_add_die(struct range_map *map, Dwarf_Die *die, uint32_t item);
