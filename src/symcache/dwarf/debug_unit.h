// What debug_info.c, which finds units, shares with debug_unit.c, which reads them,
// and with the reader of data types.
#pragma once

#include "symcache/dwarf/debug_info.h"
#include "symcache/dwarf/declarations.h"
#include "symcache/dwarf/inline_index.h"
#include "symcache/dwarf/line_table.h"

struct debug_unit {
	struct debug_info *info;
	Dwarf_Off entry;
	bool is_skeleton; // Its entries are in a .dwo file or a package.

	struct once definitions_read;
	struct definitions definitions;

	struct once late_list_read; // For declarations, where the options call for no list.
	struct function_list late_list;

	struct once once; // Guards the rest.
	struct function_list list;
	struct line_table lines;
	struct debug_lack lack;
};

// Samples touch few of the units, so each is made when it is first found.
struct unit_slot {
	Dwarf_Off entry;
	bool is_skeleton;
	struct once made; // Guards the rest.
	struct debug_unit *unit;
};

struct debug_info {
	struct symcache_context *context;
	const char *path;
	struct dwarf_pool *pool;
	struct declaration_reader *declarations;
	uint64_t bias; // From an ELF address to that in the DWARF.
	size_t entries_size;
	bool has_unreadable_units, keeps_discriminators;
	struct range_map map; // Its items index `units`.
	VECTOR(struct unit_slot) units;

	struct once definitions_read;
	struct definitions definitions;
};

// For one who reads entries through libdw alone; see dwarf_pool_create().
struct debug_info *debug_info_open_with_variables(struct symcache_context *context,
						  const struct elf_file *file);
// The root of the unit's entries, which for a skeleton is in another file.
bool debug_unit_find_root(const struct debug_unit *unit, Dwarf *dwarf, Dwarf_Die *root);
struct debug_lack debug_info_note_damage(const struct debug_info *info);
