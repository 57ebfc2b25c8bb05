#include "symcache/dwarf/unit_ranges.h"

#include "symcache/common/dwarf_cursor.h"

struct range_set {
	uint64_t unit_offset;
	size_t address_size;
	struct cursor pairs;
};

// False for a set that we cannot read.
static bool take_set(struct cursor *section, bool big_endian, struct range_set *set)
{
	const uint8_t *start = section->pos;
	size_t offset_size;
	struct cursor c = cursor_unit(section, big_endian, &offset_size);
	uint64_t version = cursor_unsigned(&c, 2, big_endian);
	set->unit_offset = cursor_unsigned(&c, offset_size, big_endian);
	set->address_size = cursor_u8(&c);
	if (cursor_u8(&c) || version != 2 || (set->address_size != 4 && set->address_size != 8))
		return false;
	cursor_bytes(&c, -(size_t)(c.pos - start) % (2 * set->address_size));
	set->pairs = c;
	return !c.overrun;
}

void unit_ranges_init(struct unit_ranges *ranges, struct bytes section, bool big_endian)
{
	*ranges = (struct unit_ranges){ .section = section, .big_endian = big_endian };
	struct cursor c = cursor_over(section.data, MIN(section.size, UINT32_MAX));
	while (cursor_left(&c) && !c.overrun) {
		uint32_t offset = (uint32_t)(c.pos - section.data);
		struct range_set set;
		if (take_set(&c, big_endian, &set))
			range_map_add(&ranges->units, set.unit_offset, set.unit_offset + 1, offset);
	}
	range_map_finish(&ranges->units);
}

void unit_ranges_deinit(struct unit_ranges *ranges)
{
	range_map_deinit(&ranges->units);
}

// Reads past a pair of zeros: it may be a discarded function, and not the end.
static void add_set(const struct unit_ranges *ranges, uint32_t offset, struct range_map *map,
		    uint32_t item)
{
	struct cursor c = cursor_from(ranges->section, offset);
	struct range_set set;
	if (!take_set(&c, ranges->big_endian, &set))
		return;
	while (cursor_left(&set.pairs) >= 2 * set.address_size) {
		uint64_t start = cursor_unsigned(&set.pairs, set.address_size, ranges->big_endian);
		uint64_t size = cursor_unsigned(&set.pairs, set.address_size, ranges->big_endian);
		if (is_kept_code(start, start + size))
			range_map_add(map, start, start + size, item);
	}
}

bool unit_ranges_add_to(const struct unit_ranges *ranges, uint64_t unit_offset,
			struct range_map *map, uint32_t item)
{
	size_t count_before = map->ranges.count;
	for (const struct range *set = range_map_find(&ranges->units, unit_offset); set;
	     set = range_map_next(&ranges->units, set, unit_offset))
		add_set(ranges, set->item, map, item);
	return map->ranges.count > count_before;
}
