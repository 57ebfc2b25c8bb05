// Our own index of a compilation unit's entries: where its functions lie, and what is inlined into
// each. dwarf_getscopes() is a thousand times slower, and misses most of Rust, clang and LTO.
// Threads: one builds an index, on a handle that it holds; then any may search it.
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "symcache/common/once.h"
#include "symcache/common/range_map.h"
#include "symcache/dwarf/entry_walk.h"

// What only compilers' profiles ask of a function or an inlined call.
struct compiler_facts {
	const char *name;
	uint32_t start_line;
	uint32_t call_line, call_discriminator;
};

struct inlined_call {
	Dwarf_Off entry;
	uint32_t caller; // An earlier call, or RANGE_MAP_ABSENT for the function itself.

	struct once described;	  // Guards the rest.
	uint32_t start_line : 24; // Of the function, if lines are wanted. It fits in the padding.
	const char *name;	  // As function_entry_name() gives it.
	const struct declaration *declaration;
	uint32_t file, line; // Of the call. The file is a number in the unit's line table.
};

struct debug_function {
	Dwarf_Off entry;

	struct once calls_read; // Guards the calls and their map.
	VECTOR(struct inlined_call) calls;
	struct range_map map; // The highest item at an address is the innermost call.

	struct once start_read; // Guards the line.
	uint32_t start_line;

	struct once facts_read;	      // Guards the rest.
	struct compiler_facts *facts; // Of each call, and last of the function.
};

struct function_list {
	struct range_map map; // Its items index `functions`.
	VECTOR(struct debug_function) functions;
	struct entry_shapes shapes;
};

// Fills a zeroed list, but for what a `once` guards. False tells of damage; what came before it is
// kept.
bool function_list_read(struct function_list *list, Dwarf_Die *unit);
void function_list_deinit(struct function_list *list);

// `dwarf` is a handle on the file that holds the entries.
void debug_function_read_calls(struct debug_function *function, struct function_list *list,
			       Dwarf *dwarf);
// Returns a key that is equal for calls of one entry.
const void *inlined_call_describe(struct inlined_call *call, Dwarf *dwarf);

// Of a function or an inlined call: where the function is declared, or 0.
uint32_t function_entry_line(Dwarf_Die die);
// Of the same. Leaves `start_line` to the caller.
struct compiler_facts function_entry_facts(Dwarf_Die die);
// Of a function or an inlined call: the linkage name, else the plain one, else NULL.
const char *function_entry_name(Dwarf_Die die);
// From a call to its function, or from that to its declaration. False if `die` refers to nothing.
bool entry_follow_link(Dwarf_Die *die);
// Where those links end.
Dwarf_Die entry_declaration(Dwarf_Die die);
// The first such attribute along them, or NULL. libdw's own would stray into what is not inflated.
Dwarf_Attribute *entry_attribute(Dwarf_Die die, unsigned name, Dwarf_Attribute *ret);
// Likewise, the first plain name.
const char *entry_plain_name(Dwarf_Die *die);
// Adds the code of `die` that the linker kept. False if there is none.
bool range_map_add_die(struct range_map *map, Dwarf_Die *die, uint32_t item);
