// Names the stubs of the procedure linkage table "target@plt".
#pragma once

#include "symcache/elf/elf_file.h"
#include "symcache/symbols/symbol_table.h"

// Fills and finishes `stubs`. The finished `symbols` name the targets of IFUNC stubs.
void plt_read(struct symbol_table *stubs, const struct elf_file *binary,
	      const struct symbol_table *symbols, struct demangler *demangler);

// The address of the GOT slot that the stub, jump or call at `elf_addr` goes through; or 0.
uint64_t plt_slot_at(const struct elf_file *binary, uint64_t got_address, uint64_t elf_addr);
// From a section of either type, whose `data` it is. False past the last.
bool plt_read_relocation(const struct elf_section *section, Elf_Data *data, int index,
			 GElf_Rela *relocation);
