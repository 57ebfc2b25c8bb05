// Reads ELF symbol tables. The names stay in the file, which must outlive the table.
#pragma once

#include "symcache/elf/elf_file.h"
#include "symcache/symbols/symbol_table.h"

// Adds the symbols of SHT_SYMTAB or SHT_DYNSYM by ELF address. Of a relocatable file, which is a
// kernel module, it adds those in .text by their offset there.
void elf_symbols_add(struct symbol_table *table, const struct elf_file *file,
		     uint32_t section_type);

// MiniDebugInfo: the packed file in .gnu_debugdata, with the symbols that .dynsym lacks; or NULL.
struct elf_file *elf_symbols_unpack_mini_debug_info(const struct elf_file *file);
