// Finds the symbols of the recorded kernel and its modules, and the image of its vdso. What the
// running kernel offers is used only if it is the recorded one.
// Threads: any. Each kallsyms file is read once, and lives until the list of them is destroyed.
#pragma once

#include "symcache/context.h"
#include "symcache/locate.h"
#include "symcache/symbol_table.h"

struct kallsyms_files *kallsyms_files_create(void);
void kallsyms_files_destroy(struct kallsyms_files *files);

// At most one of the two sources is set.
struct kernel_code {
	struct elf_file *file; // For the caller to close.
	const struct symbol_table *symbols;
	struct module_file origin;
	uint64_t shift; // Added to a run-time address, it gives the source's.
};

// For a module of kind MODULE_KERNEL or MODULE_KERNEL_MODULE.
struct kernel_code kernel_find_code(struct symcache_context *context, const struct module *module);
void kernel_find_vdso(struct search *search, const struct module *module);
