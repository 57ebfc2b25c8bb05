// symcache/dwarf/entry_walk.c as it would be with libdw's own walk. bench/tricks.py times one
// beside the other.
#include <dwarf.h>

#include "symcache/dwarf/entry_walk.h"

static bool is_visited(Dwarf_Die *die, int tag)
{
	return tag == DW_TAG_inlined_subroutine ||
	       (tag == DW_TAG_subprogram &&
		(dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges)));
}

bool entry_walk(Dwarf_Die *unit, code_entry_visitor *visit, void *context, uint64_t unit_label)
{
	Dwarf_Die die;
	int status = dwarf_child(unit, &die);
	for (; status == 0; status = dwarf_siblingof(&die, &die)) {
		struct code_entry entry = { dwarf_dieoffset(&die), dwarf_tag(&die) };
		uint64_t label = is_visited(&die, entry.tag) ? visit(context, entry, unit_label)
							     : unit_label;
		if (!entry_walk(&die, visit, context, label))
			return false;
	}
	return status > 0;
}
