// The source lines of a compilation unit.
// Threads: one reads the table, on a handle that it holds; then any may search it.
#pragma once

#include <elfutils/libdw.h>

#include "symcache/common/source_frame.h"
#include "symcache/dwarf/file_names.h"
#include "symcache/dwarf/line_program.h"

struct line_table {
	struct line_rows rows;
	VECTOR(char *) files;
};

// Fills a zeroed table. False tells of damage.
bool line_table_read(struct line_table *table, Dwarf_Die *unit,
		     const struct line_sections *sections);
void line_table_deinit(struct line_table *table);

// These leave the frame's name NULL.
struct source_frame line_table_find(const struct line_table *table, uint64_t elf_addr);
struct source_frame line_table_place(const struct line_table *table, uint32_t file, uint32_t line);
