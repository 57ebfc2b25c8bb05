// symcache/dwarf/entry_walk.c as it would be with libdw's own walk. bench/tricks.py times one
// beside the other.
#include <dwarf.h>

#include "symcache/dwarf/entry_walk.h"

bool entry_walk(Dwarf_Die *top, struct entry_shapes *known, enum entry_choice choice,
		entry_visitor *visit, void *context, uint64_t top_label)
{
	Dwarf_Die die;
	int status = dwarf_child(top, &die);
	for (; status == 0; status = dwarf_siblingof(&die, &die)) {
		struct walked_entry entry = { dwarf_dieoffset(&die), dwarf_tag(&die),
					      dwarf_hasattr(&die, DW_AT_name),
					      dwarf_hasattr(&die, DW_AT_decl_line) };
		bool has_code =
			dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges);
		uint64_t label =
			entry_is_chosen(choice, entry.tag, has_code, dwarf_haschildren(&die))
				? visit(context, entry, top_label)
				: top_label;
		if (!entry_walk(&die, known, choice, visit, context, label))
			return false;
	}
	return status > 0;
}
