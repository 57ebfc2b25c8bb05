// A kernel module is not linked, so the addresses and offsets in its DWARF are yet to be filled in.
#pragma once

#include "symcache/elf/elf_file.h"

// Where .text is put. The other sections stay at 0, out of its way.
#define RELOCATED_TEXT ((uint64_t)1 << 30)

// Fills in the sections that debug_sections_prepare() left. False if any relocation is damaged.
bool relocations_apply(struct elf_file *file);
