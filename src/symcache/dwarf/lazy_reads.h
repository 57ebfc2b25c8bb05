// Entries, strings, lines and ranges may lie in lazy sections (packed/lazy_section.h), where libdw
// would see only zeros. So every way into a unit or to a string leads through here. Within a unit
// that has been asked for, libdw is safe to call, but for those of its functions that follow
// references. Threads: any, on a handle that it holds.
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"

// The unit of any section that starts at the offset, with its length.
void need_unit_at(struct bytes section, uint64_t offset, bool big_endian);
// All entries of the unit that has this one.
void need_unit_of(Dwarf_Die *die);
// Only the attributes of a unit's first entry.
void need_root(Dwarf_Die *root);
// What dwarf_ranges() reads.
void need_ranges_of(Dwarf_Die *die);
// What libdw reads in the skeleton's file, on behalf of its split unit.
void need_skeleton(Dwarf_Die *skeleton);

// NULL if the entry itself has no such attribute.
const char *entry_text(Dwarf_Die *die, unsigned attribute_name);
