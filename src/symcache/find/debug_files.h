// Finds debug data that lies outside its binary. docs/symbols.md lists the places in order.
// Threads: any. Ownership: the caller closes what it gets; NULL means that nothing fitted.
#pragma once

#include "symcache/find/search.h"

// A file with the DWARF, or at least the symbols, that `binary` lacks.
struct elf_file *locate_debug_file(struct symcache_context *context, const struct module *module,
				   const struct elf_file *binary);
// The file that dwz moved the common DWARF of `debug_file` to.
void locate_dwz_file(struct search *search, const struct elf_file *debug_file, const char *link);
