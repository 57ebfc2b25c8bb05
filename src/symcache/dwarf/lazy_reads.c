#include "symcache/dwarf/lazy_reads.h"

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
	struct bytes section = lazy_section_around(die->addr);
	if (!section.size)
		return;
	uint64_t start =
		(uint64_t)((const uint8_t *)die->addr - section.data) - dwarf_cuoffset(die);
	struct cursor c = cursor_from(section, start);
	size_t offset_size;
	struct cursor unit =
		cursor_unit(&c, is_big_endian(dwarf_cu_getdwarf(die->cu)), &offset_size);
	// libdw cuts a unit that is too long down to the section.
	uint64_t size = c.overrun ? section.size : (uint64_t)(unit.end - section.data) - start;
	if (size > LONGEST_UNIT_HEAD)
		need_bytes(section.data + start, size);
}

void need_root(Dwarf_Die *root)
{
	Dwarf_Die child;
	if (lazy_section_around(root->addr).size &&
	    (dwarf_child(root, &child) || dwarf_cuoffset(&child) >= LONGEST_UNIT_HEAD))
		need_unit_of(root);
}

const char *entry_text(Dwarf_Die *die, unsigned attribute_name)
{
	Dwarf_Attribute attribute;
	return need_text(dwarf_formstring(dwarf_attr(die, attribute_name, &attribute)));
}
