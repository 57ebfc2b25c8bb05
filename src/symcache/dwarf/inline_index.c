#include "symcache/dwarf/inline_index.h"

#include <dwarf.h>

#include "symcache/common/dwarf_cursor.h"
#include "symcache/dwarf/lazy_reads.h"
#include "symcache/packed/lazy_section.h"

#define MOST_LINKS_TO_A_NAME 16
#define AT_GNU_DISCRIMINATOR 0x2136 // <dwarf.h> lacks it.

bool range_map_add_die(struct range_map *map, Dwarf_Die *die, uint32_t item)
{
	size_t count_before = map->ranges.count;
	need_ranges_of(die);
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (is_kept_code(start, end))
			range_map_add(map, start, end, item);
	return map->ranges.count > count_before;
}

struct reading {
	struct function_list *list;
	Dwarf *dwarf;
};

static uint64_t add_function(void *context, struct walked_entry entry, uint64_t outer)
{
	const struct reading *reading = context;
	struct function_list *list = reading->list;
	Dwarf_Die die;
	if (dwarf_offdie(reading->dwarf, entry.offset, &die) &&
	    range_map_add_die(&list->map, &die, (uint32_t)list->functions.count))
		*VECTOR_PUSH(&list->functions) = (struct debug_function){ .entry = entry.offset };
	return outer;
}

bool function_list_read(struct function_list *list, Dwarf_Die *unit)
{
	struct reading reading = { list, dwarf_cu_getdwarf(unit->cu) };
	bool is_whole =
		entry_walk(unit, &list->shapes, ENTRIES_OF_FUNCTIONS, add_function, &reading, 0);
	range_map_finish(&list->map);
	return is_whole;
}

void function_list_deinit(struct function_list *list)
{
	for (size_t i = 0; i < list->functions.count; i++) {
		range_map_deinit(&list->functions.items[i].map);
		g_free(list->functions.items[i].calls.items);
		g_free(list->functions.items[i].facts);
	}
	g_free(list->functions.items);
	range_map_deinit(&list->map);
	entry_shapes_deinit(&list->shapes);
}

// A label is the number of a call, RANGE_MAP_ABSENT for the function itself, or this.
#define IN_NESTED_FUNCTION UINT64_MAX

static uint64_t add_call(void *context, struct walked_entry entry, uint64_t outer)
{
	struct debug_function *function = context;
	if (entry.offset == function->entry)
		return outer;
	if (entry.tag == DW_TAG_subprogram || outer == IN_NESTED_FUNCTION)
		return IN_NESTED_FUNCTION;
	*VECTOR_PUSH(&function->calls) =
		(struct inlined_call){ .entry = entry.offset, .caller = (uint32_t)outer };
	return function->calls.count - 1;
}

void debug_function_read_calls(struct debug_function *function, struct function_list *list,
			       Dwarf *dwarf)
{
	Dwarf_Die die;
	if (dwarf_offdie(dwarf, function->entry, &die))
		entry_walk(&die, &list->shapes, ENTRIES_WITH_CODE, add_call, function,
			   RANGE_MAP_ABSENT);
	for (uint32_t i = 0; i < function->calls.count; i++)
		if (dwarf_offdie(dwarf, function->calls.items[i].entry, &die))
			range_map_add_die(&function->map, &die, i);
	range_map_finish(&function->map);
}

// libdw would look for DWARF 5's references to a shared file in the referring one.
static bool follow(Dwarf_Attribute *reference, Dwarf_Die *target)
{
	if (reference->form != DW_FORM_ref_sup4 && reference->form != DW_FORM_ref_sup8)
		return dwarf_formref_die(reference, target);
	Dwarf *dwarf = dwarf_cu_getdwarf(reference->cu);
	size_t size = reference->form == DW_FORM_ref_sup4 ? 4 : 8;
	struct cursor c = cursor_over(reference->valp, size);
	return dwarf_offdie(dwarf_getalt(dwarf), cursor_unsigned(&c, size, is_big_endian(dwarf)),
			    target);
}

bool entry_follow_link(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	if (!(dwarf_attr(die, DW_AT_abstract_origin, &attribute) ||
	      dwarf_attr(die, DW_AT_specification, &attribute)) ||
	    !follow(&attribute, die))
		return false;
	if (die->cu != attribute.cu)
		need_unit_of(die);
	return true;
}

Dwarf_Die entry_declaration(Dwarf_Die die)
{
	Dwarf_Die next = die;
	for (int links = 0; links < MOST_LINKS_TO_A_NAME && entry_follow_link(&next); links++)
		die = next;
	return die;
}

Dwarf_Attribute *entry_attribute(Dwarf_Die die, unsigned name, Dwarf_Attribute *ret)
{
	for (int links = 0; !dwarf_attr(&die, name, ret); links++)
		if (links == MOST_LINKS_TO_A_NAME || !entry_follow_link(&die))
			return NULL;
	return ret;
}

const char *entry_plain_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	return need_text(dwarf_formstring(entry_attribute(*die, DW_AT_name, &attribute)));
}

const char *function_entry_name(Dwarf_Die die)
{
	const char *plain_name = NULL;
	Dwarf_Attribute attribute;
	for (int links = 0; links < MOST_LINKS_TO_A_NAME; links++) {
		if (dwarf_attr(&die, DW_AT_linkage_name, &attribute) ||
		    dwarf_attr(&die, DW_AT_MIPS_linkage_name, &attribute))
			return need_text(dwarf_formstring(&attribute));
		plain_name =
			plain_name ?: dwarf_formstring(dwarf_attr(&die, DW_AT_name, &attribute));
		if (!entry_follow_link(&die))
			break;
	}
	return need_text(plain_name);
}

static uint32_t number_of(Dwarf_Die *die, unsigned kind, uint32_t if_absent)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	return dwarf_formudata(dwarf_attr(die, kind, &attribute), &value) ? if_absent
									  : (uint32_t)value;
}

uint32_t function_entry_line(Dwarf_Die die)
{
	uint32_t line = 0;
	for (int links = 0; links < MOST_LINKS_TO_A_NAME; links++)
		if ((line = number_of(&die, DW_AT_decl_line, 0)) || !entry_follow_link(&die))
			break;
	return line;
}

struct compiler_facts function_entry_facts(Dwarf_Die die)
{
	return (struct compiler_facts){
		.name = function_entry_name(die),
		.call_line = number_of(&die, DW_AT_call_line, 0),
		.call_discriminator = number_of(&die, AT_GNU_DISCRIMINATOR, 0),
	};
}

const void *inlined_call_describe(struct inlined_call *call, Dwarf *dwarf)
{
	Dwarf_Die die;
	if (!dwarf_offdie(dwarf, call->entry, &die))
		return NULL;
	call->name = function_entry_name(die);
	call->file = number_of(&die, DW_AT_call_file, UINT32_MAX);
	call->line = number_of(&die, DW_AT_call_line, 0);
	const void *own = die.addr;
	return entry_follow_link(&die) ? die.addr : own;
}
