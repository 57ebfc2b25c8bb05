// The source lines of a compilation unit, copied out of libdw so that all threads can share them.
// Threads: one reads the table, on a handle that it holds; then any may search it.
#pragma once

#include <elfutils/libdw.h>

#include "base/vector.h"
#include "symcache/symcache.h"

struct line_row {
	uint64_t elf_addr;
	uint32_t file, line;
};

struct line_table {
	VECTOR(struct line_row) rows; // By address.
	VECTOR(char *) files;
};

// Fills a zeroed table. False tells of damage.
bool line_table_read(struct line_table *table, Dwarf_Die *unit);
void line_table_deinit(struct line_table *table);

// These leave the frame's name NULL.
struct source_frame line_table_find(const struct line_table *table, uint64_t elf_addr);
struct source_frame line_table_place(const struct line_table *table, uint32_t file, uint32_t line);
