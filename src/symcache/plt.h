// Names the stubs of the procedure linkage table "target@plt".
#pragma once

#include "symcache/elf_file.h"
#include "symcache/symbol_table.h"

// Fills and finishes `stubs`. The finished `symbols` name the targets of IFUNC stubs.
void plt_read(struct symbol_table *stubs, const struct elf_file *binary,
	      const struct symbol_table *symbols, struct demangler *demangler);
