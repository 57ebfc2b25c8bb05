// Finds the symbols of the recorded kernel and its modules, and the image of its vdso. What the
// running kernel offers is used only if it is the recorded one.
// Threads: any.
#pragma once

#include "symcache/find/locate.h"
#include "symcache/symbols/text_symbols.h"

// At most one of the three sources is set.
struct kernel_code {
	struct elf_file *file; // For the caller to close.
	const struct symbol_table *symbols;
	const struct kallsyms *whole_list; // For code that may belong to any module.
	struct module_file origin;
	uint64_t shift; // Added to a run-time address, it gives the source's.
};

// For a kernel, a kernel module, or a kernel's address that no mapping holds.
struct kernel_code kernel_find_code(struct symcache_context *context, const struct module *module);
void kernel_find_vdso(struct search *search, const struct module *module);
