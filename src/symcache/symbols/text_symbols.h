// Symbol lists in text: the kernel's kallsyms, and the perf-PID.map files of JIT compilers.
// Threads: one parses a list; then any may search the tables.
// Ownership: the parsers change `text`, which a NUL must follow, and the names stay in it.
#pragma once

#include "base/code/undated_code.h"
#include "symcache/symbols/symbol_table.h"

#define KERNEL_PAGE_SIZE ((uint64_t)4096)

struct kallsyms_module {
	const char *name; // With its brackets: "[ext4]".
	uint64_t text_start;
	struct symbol_table symbols;
};

struct kallsyms {
	struct symbol_table kernel; // Empty if the addresses are hidden.
	VECTOR(struct kallsyms_module) modules;
};

void kallsyms_parse(struct kallsyms *kallsyms, char *text, size_t size); // Fills a zeroed one.
void kallsyms_deinit(struct kallsyms *kallsyms);
const struct kallsyms_module *kallsyms_find_module(const struct kallsyms *kallsyms,
						   const char *name);
// The table with the symbol that starts nearest below `address`, and holds it; or NULL.
const struct symbol_table *kallsyms_table_at(const struct kallsyms *kallsyms, uint64_t address);

// Fills and finishes `table` with a copy of a module's listed functions.
void listed_functions_parse(struct symbol_table *table, const char *text);

// Fills and finishes `code`. Returns how many lines made no sense.
size_t perf_map_parse(struct undated_code *code, char *text, size_t size);
