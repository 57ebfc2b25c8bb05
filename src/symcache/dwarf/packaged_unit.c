#include "symcache/dwarf/packaged_unit.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "symcache/common/dwarf_cursor.h"

#define GNU_INDEX_VERSION 2

static enum unit_part part_in_column(uint32_t version, uint32_t section)
{
	switch (section) {
	case DW_SECT_INFO:
		return PART_ENTRIES;
	case DW_SECT_ABBREV:
		return PART_ABBREVIATIONS;
	case DW_SECT_STR_OFFSETS:
		return PART_STRING_OFFSETS;
	case DW_SECT_RNGLISTS: // GNU has macros under that number.
		return version == GNU_INDEX_VERSION ? PART_COUNT : PART_RANGE_LISTS;
	default:
		return PART_COUNT;
	}
}

// Searches the index's hash table. Rows count from 1; 0 is none.
static uint32_t find_row(struct cursor *c, uint32_t slot_count, uint64_t id)
{
	const unaligned_u64 *ids = cursor_take(c, slot_count, sizeof(*ids));
	const unaligned_u32 *rows = cursor_take(c, slot_count, sizeof(*rows));
	uint32_t slot = (uint32_t)id, step = (uint32_t)(id >> 32) | 1;
	for (uint32_t tries = 0; !c->overrun && tries < slot_count; tries++, slot += step) {
		slot &= slot_count - 1;
		if (!rows[slot] || ids[slot] == id)
			return rows[slot];
	}
	return 0;
}

bool packaged_unit_find(struct bytes index, uint64_t id, struct bytes parts[PART_COUNT])
{
	struct cursor c = cursor_from(index, 0);
	uint32_t version = cursor_u32(&c), column_count = cursor_u32(&c);
	uint64_t row_count = cursor_u32(&c), row = find_row(&c, cursor_u32(&c), id);
	const unaligned_u32 *sections = cursor_take(&c, column_count, sizeof(*sections));
	const unaligned_u32 *offsets = cursor_take(&c, row_count * column_count, sizeof(*offsets));
	const unaligned_u32 *sizes = cursor_take(&c, row_count * column_count, sizeof(*sizes));
	if (c.overrun || (version != GNU_INDEX_VERSION && version != 5) || !row || row > row_count)
		return false;
	struct bytes found[PART_COUNT] = { 0 };
	for (uint64_t column = 0; column < column_count; column++) {
		enum unit_part part = part_in_column(version, sections[column]);
		if (part == PART_COUNT)
			continue;
		uint64_t cell = (row - 1) * column_count + column;
		struct cursor section = cursor_from(parts[part], offsets[cell]);
		found[part] = cursor_bytes(&section, sizes[cell]);
	}
	memcpy(parts, found, sizeof(found));
	return found[PART_ENTRIES].size && found[PART_ABBREVIATIONS].size;
}

// Steps over one name and form of an abbreviation. Gives the name, or 0 after the last.
static uint64_t take_attribute(struct cursor *c)
{
	uint64_t name = cursor_uleb128(c);
	if (cursor_uleb128(c) == DW_FORM_implicit_const)
		cursor_uleb128(c);
	return name;
}

// At the attributes of the abbreviation with that code.
static struct cursor find_abbreviation(struct bytes abbreviations, uint64_t code)
{
	struct cursor c = cursor_from(abbreviations, 0);
	while (!c.overrun) {
		bool is_wanted = cursor_uleb128(&c) == code;
		cursor_uleb128(&c); // The tag.
		cursor_u8(&c);	    // Whether it has children.
		if (is_wanted)
			break;
		while (take_attribute(&c))
			continue;
	}
	return c;
}

// Where the id is, which DWARF 5 has in the header and GNU as an attribute of the root.
struct id_places {
	const uint8_t *value;
	const uint8_t *type;	// The unit's, in DWARF 5; else NULL.
	struct bytes code;	// The root's, if that follows the id.
	struct bytes attribute; // In the abbreviation; in DWARF 5 empty, and before the first.
	uint8_t address_size;
};

static bool find_id(const struct bytes parts[PART_COUNT], uint64_t id, struct id_places *ret)
{
	struct cursor all = cursor_from(parts[PART_ENTRIES], 0);
	size_t offset_size;
	struct cursor c = cursor_unit(&all, false, &offset_size);
	bool is_gnu = cursor_u16(&c) < 5;
	*ret = (struct id_places){ .type = is_gnu ? NULL : c.pos };
	cursor_bytes(&c, is_gnu ? offset_size : 1);
	ret->address_size = cursor_u8(&c);
	cursor_bytes(&c, is_gnu ? 0 : offset_size);
	if (c.overrun)
		return false;
	ret->value = memmem(c.pos, is_gnu ? cursor_left(&c) : MIN(cursor_left(&c), sizeof(id)), &id,
			    sizeof(id));
	cursor_bytes(&c, is_gnu ? 0 : sizeof(id));
	const uint8_t *root = c.pos;
	struct cursor list = find_abbreviation(parts[PART_ABBREVIATIONS], cursor_uleb128(&c));
	if (!is_gnu)
		ret->code = (struct bytes){ root, (size_t)(c.pos - root) };
	ret->attribute.data = list.pos;
	for (uint64_t name; is_gnu && (name = take_attribute(&list)) != DW_AT_GNU_dwo_id;
	     ret->attribute.data = list.pos)
		if (!name)
			return false;
	ret->attribute.size = (size_t)(list.pos - ret->attribute.data);
	return ret->value && !c.overrun && !list.overrun &&
	       (ret->address_size == 4 || ret->address_size == 8);
}

void *packaged_unit_make_plain(struct bytes parts[PART_COUNT], uint64_t id, uint64_t base_address)
{
	// A short address leaves four bytes over, which go to an attribute that nothing asks for.
	static const uint8_t attributes[] = { DW_AT_low_pc, DW_FORM_addr, DW_AT_ordering,
					      DW_FORM_data4 };
	struct id_places places;
	if (!find_id(parts, id, &places))
		return NULL;
	struct bytes entries = parts[PART_ENTRIES], old = parts[PART_ABBREVIATIONS];
	struct buffer out = { 0 };
	buffer_append(&out, entries.data, (size_t)(places.value - entries.data));
	buffer_append(&out, places.code.data, places.code.size);
	buffer_append(&out, &base_address, sizeof(base_address));
	buffer_append(&out, entries.data + out.size, entries.size - out.size);
	if (places.type)
		out.data[places.type - entries.data] = DW_UT_compile;

	size_t before = (size_t)(places.attribute.data - old.data);
	size_t after = before + places.attribute.size;
	buffer_append(&out, old.data, before);
	buffer_append(&out, attributes, places.address_size == 8 ? 2 : sizeof(attributes));
	buffer_append(&out, old.data + after, old.size - after);
	parts[PART_ENTRIES].data = out.data;
	parts[PART_ABBREVIATIONS] =
		(struct bytes){ out.data + entries.size, out.size - entries.size };
	return out.data;
}
