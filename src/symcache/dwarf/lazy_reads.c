#include "symcache/dwarf/lazy_reads.h"

#include <dwarf.h>

#include "symcache/common/dwarf_cursor.h"
#include "symcache/packed/lazy_section.h"

#define LONGEST_LENGTH_FIELD 12

void need_unit_at(struct bytes section, uint64_t offset, bool big_endian)
{
	struct cursor c = cursor_from(section, offset);
	if (c.overrun)
		return;
	need_bytes(c.pos, LONGEST_LENGTH_FIELD);
	size_t offset_size;
	struct cursor unit = cursor_unit(&c, big_endian, &offset_size);
	need_bytes(unit.pos, cursor_left(&unit));
}

void need_unit_of(Dwarf_Die *die)
{
	need_unit_around(die->addr);
}

void need_root(Dwarf_Die *root)
{
	Dwarf_Die child;
	if (is_in_lazy_section(root->addr) &&
	    (dwarf_child(root, &child) || dwarf_cuoffset(&child) >= LONGEST_UNIT_HEAD))
		need_unit_of(root);
}

static struct bytes lazy_range_lists(Dwarf_Die *die)
{
	return lazy_sections_exist()
		       ? lazy_section_with_alias(dwarf_getelf(dwarf_cu_getdwarf(die->cu)))
		       : (struct bytes){ 0 };
}

void need_ranges_of(Dwarf_Die *die)
{
	struct bytes lists = lazy_range_lists(die);
	Dwarf_Attribute attribute;
	if (!lists.size || !dwarf_attr(die, DW_AT_ranges, &attribute))
		return;
	// A list that goes by number lies with its unit's table, which starts after a header.
	Dwarf_Die root;
	Dwarf_Word offset = 0;
	if (attribute.form != DW_FORM_rnglistx)
		dwarf_formudata(&attribute, &offset);
	else if (!dwarf_formudata(dwarf_attr(dwarf_diecu(die, &root, NULL, NULL),
					     DW_AT_rnglists_base, &attribute),
				  &offset))
		offset--;
	if (offset < lists.size)
		need_unit_around(lists.data + offset);
}

void need_skeleton(Dwarf_Die *skeleton)
{
	entry_text(skeleton, DW_AT_dwo_name);
	entry_text(skeleton, DW_AT_GNU_dwo_name);
	entry_text(skeleton, DW_AT_comp_dir);
	struct bytes lists = lazy_range_lists(skeleton);
	need_bytes(lists.data, lists.size);
}

const char *entry_text(Dwarf_Die *die, unsigned attribute_name)
{
	Dwarf_Attribute attribute;
	return need_text(dwarf_formstring(dwarf_attr(die, attribute_name, &attribute)));
}
