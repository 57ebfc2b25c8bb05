#include "symcache/dwarf/definitions.h"

#include <dwarf.h>

#include "symcache/dwarf/inline_index.h"
#include "symcache/dwarf/lazy_reads.h"

void definitions_add_unit(struct definitions *definitions, Dwarf_Die *unit)
{
	need_unit_of(unit);
	if (dwarf_srclang(unit) == DW_LANG_Mips_Assembler) {
		definitions->has_assembly = true;
		return;
	}
	definitions->names = definitions->names ?: g_hash_table_new(g_str_hash, g_str_equal);
	Dwarf_Die die;
	Dwarf_Attribute attribute;
	for (int done = dwarf_child(unit, &die); !done; done = dwarf_siblingof(&die, &die)) {
		if (dwarf_tag(&die) != DW_TAG_subprogram ||
		    entry_attribute(die, DW_AT_declaration, &attribute))
			continue;
		const char *name = function_entry_name(die);
		if (name)
			g_hash_table_add(definitions->names, (char *)name);
	}
}

void definitions_deinit(struct definitions *definitions)
{
	g_clear_pointer(&definitions->names, g_hash_table_unref);
}

bool definitions_have(const struct definitions *definitions, const char *name)
{
	return definitions->names && g_hash_table_contains(definitions->names, name);
}
