// Takes one unit out of a DWARF package (.dwp), which holds the split units of a whole program.
// Threads: any. It reads plain, little-endian bytes.
#pragma once

#include "base/cursor.h"

// The sections of which each unit has its own part.
enum unit_part {
	PART_ENTRIES,
	PART_ABBREVIATIONS,
	PART_STRING_OFFSETS,
	PART_RANGE_LISTS, // From DWARF 5 on.
	PART_COUNT,
};

// Narrows whole sections to the parts of the unit with that id. `index` is .debug_cu_index, in
// GNU's form or DWARF 5's. False if it lacks the unit, or is damaged.
bool packaged_unit_find(struct bytes index, uint64_t id, struct bytes parts[PART_COUNT]);

// A split unit's ranges count from an address that only its skeleton has, and libdw cannot be told
// of a skeleton. This makes it a plain unit with that address, which takes the place of its id, so
// that no entry moves. Returns the block that the changed parts now lie in, for g_free(); or NULL.
void *packaged_unit_make_plain(struct bytes parts[PART_COUNT], uint64_t id, uint64_t base_address);
