// Where a binary's functions start and end by its .eh_frame, which stays when it is stripped.
// Threads: any. A zeroed one is ready; it is for one binary.
#pragma once

#include "symcache/common/once.h"
#include "symcache/elf/elf_file.h"
#include "symcache/symbols/symbol_table.h"

struct function_bounds {
	struct once listed; // Only if the linker has made no index, as in a static program.
	struct range_map list;
};

void function_bounds_deinit(struct function_bounds *bounds);

// A symbol without a name, and of size 0 if no entry covers the address.
struct symbol function_bounds_at(struct function_bounds *bounds, const struct elf_file *binary,
				 uint64_t elf_addr);
// Up to there, function_bounds_at() is sure to give what it gives for this address.
uint64_t function_bounds_next_edge(struct function_bounds *bounds, const struct elf_file *binary,
				   uint64_t elf_addr);
// As symbol_table_find(), but a symbol that has no size ends where its function does. Nameless
// functions may lie between it and the next symbol.
struct symbol function_bounds_find_symbol(struct function_bounds *bounds,
					  const struct elf_file *binary,
					  const struct symbol_table *symbols,
					  struct demangler *demangler, uint64_t elf_addr);
