// Finds the exports of a file that has no section headers, as the dynamic loader does.
#pragma once

#include "symcache/elf/elf_file.h"

// Both belong to the file. Either is NULL if it cannot be found.
struct symbol_data {
	Elf_Data *symbols, *names;
};

struct symbol_data dynamic_segment_symbols(const struct elf_file *file);
