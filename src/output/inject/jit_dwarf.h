// Encodes the source lines of generated functions as DWARF 4, with a unit for each function.
// Threads: one at a time. A zeroed one is empty.
#pragma once

#include "base/buffer.h"
#include "symcache/runtimes/jitdump/jit_lines.h"

// The contents of the sections of these names.
struct jit_dwarf {
	struct buffer abbrev, info, line, aranges;
};

void jit_dwarf_deinit(struct jit_dwarf *dwarf);
// Adds nothing for a function without lines.
void jit_dwarf_add(struct jit_dwarf *dwarf, const char *name, uint64_t address, uint64_t size,
		   const struct jit_lines *lines);
