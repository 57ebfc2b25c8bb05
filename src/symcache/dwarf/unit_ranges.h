// .debug_aranges, which says where units lie without a look into each. Not every unit is listed:
// clang leaves its own out. Threads: one at a time.
#pragma once

#include <stdbool.h>

#include "base/cursor.h"
#include "symcache/common/range_map.h"

struct unit_ranges {
	struct range_map
		units; // By their offset in .debug_info. Its items are offsets in `section`.
	struct bytes section;
	bool big_endian;
};

void unit_ranges_init(struct unit_ranges *ranges, struct bytes section, bool big_endian);
void unit_ranges_deinit(struct unit_ranges *ranges);

// Adds the unit's code that the linker kept. False if none is listed.
bool unit_ranges_add_to(const struct unit_ranges *ranges, uint64_t unit_offset,
			struct range_map *map, uint32_t item);
