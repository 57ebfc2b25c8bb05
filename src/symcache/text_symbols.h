// Symbol lists in text: the kernel's kallsyms, and the perf-PID.map files of JIT compilers.
// Threads: one reads a file; then any may search the tables.
#pragma once

#include "symcache/symbol_table.h"

struct kallsyms_module {
	const char *name; // With its brackets: "[ext4]".
	uint64_t text_start;
	struct symbol_table symbols;
};

struct kallsyms {
	char *text;		    // Holds the names. NULL if the file could not be read.
	struct symbol_table kernel; // Empty if the addresses are hidden.
	VECTOR(struct kallsyms_module) modules;
};

void kallsyms_init(struct kallsyms *kallsyms, const char *path);
void kallsyms_deinit(struct kallsyms *kallsyms);
const struct kallsyms_module *kallsyms_find_module(const struct kallsyms *kallsyms,
						   const char *name);

// Fills and finishes `table`. False if the file could not be read.
bool perf_map_read(struct symbol_table *table, const char *path);
