#include "symcache/inline_index.h"

#include <dwarf.h>

// Deeper nesting is taken for damage, before it overflows our stack.
#define DEEPEST_NESTING 2000
// Linkers move the addresses of discarded code to 0, 1, -1 or -2.
#define LOWEST_KEPT_ADDRESS 2

bool range_map_add_die(struct range_map *map, Dwarf_Die *die, uint32_t item)
{
	size_t count_before = map->ranges.count;
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start >= LOWEST_KEPT_ADDRESS && start < end)
			range_map_add(map, start, end, item);
	return map->ranges.count > count_before;
}

// Functions also lie inside functions: GNU C's nested ones, and the methods of local classes.
static bool may_hold_functions(int tag)
{
	switch (tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_interface_type:
	case DW_TAG_subprogram:
	case DW_TAG_lexical_block:
		return true;
	default:
		return false;
	}
}

static bool has_code(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

static bool list_functions(struct function_list *list, Dwarf_Die *parent, unsigned depth)
{
	if (depth > DEEPEST_NESTING)
		return false;
	Dwarf_Die die;
	int status = dwarf_child(parent, &die);
	for (; !status; status = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		if (tag == DW_TAG_subprogram && has_code(&die) &&
		    range_map_add_die(&list->map, &die, (uint32_t)list->entries.count))
			*VECTOR_PUSH(&list->entries) = dwarf_dieoffset(&die);
		if (may_hold_functions(tag) && !list_functions(list, &die, depth + 1))
			return false;
	}
	return status > 0;
}

bool function_list_read(struct function_list *list, Dwarf_Die *unit)
{
	bool is_whole = list_functions(list, unit, 0);
	range_map_finish(&list->map);
	return is_whole;
}

void function_list_deinit(struct function_list *list)
{
	range_map_deinit(&list->map);
	g_free(list->entries.items);
}

static const char *name_of(Dwarf_Die *die)
{
	static const unsigned kinds[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	Dwarf_Attribute attribute;
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (dwarf_attr_integrate(die, kinds[i], &attribute))
			return dwarf_formstring(&attribute);
	return NULL;
}

static uint32_t number_of(Dwarf_Die *die, unsigned kind, uint32_t if_absent)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	return dwarf_formudata(dwarf_attr(die, kind, &attribute), &value) ? if_absent
									  : (uint32_t)value;
}

static uint32_t add_call(struct inline_index *index, Dwarf_Die *die, uint32_t caller)
{
	uint32_t call = (uint32_t)index->calls.count;
	range_map_add_die(&index->map, die, call);
	*VECTOR_PUSH(&index->calls) = (struct inlined_call){
		.name = name_of(die),
		.caller = caller,
		.file = number_of(die, DW_AT_call_file, UINT32_MAX),
		.line = number_of(die, DW_AT_call_line, 0),
	};
	return call;
}

static bool list_calls(struct inline_index *index, Dwarf_Die *parent, uint32_t caller,
		       unsigned depth)
{
	if (depth > DEEPEST_NESTING)
		return false;
	Dwarf_Die die;
	int status = dwarf_child(parent, &die);
	for (; !status; status = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		bool is_block = tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
				tag == DW_TAG_catch_block;
		if (!is_block && tag != DW_TAG_inlined_subroutine)
			continue;
		if (!list_calls(index, &die, is_block ? caller : add_call(index, &die, caller),
				depth + 1))
			return false;
	}
	return status > 0;
}

bool inline_index_read(struct inline_index *index, Dwarf_Die *function)
{
	bool is_whole = list_calls(index, function, RANGE_MAP_ABSENT, 0);
	range_map_finish(&index->map);
	return is_whole;
}

void inline_index_deinit(struct inline_index *index)
{
	range_map_deinit(&index->map);
	g_free(index->calls.items);
}
