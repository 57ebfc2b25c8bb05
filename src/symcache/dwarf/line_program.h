// Runs a DWARF line program. libdw could, but it sorts the rows of all sequences into one list,
// where those of discarded functions, which start at address 0, lie among those of real code.
// Threads: one runs a program; then any may search its rows.
#pragma once

#include <stdbool.h>

#include "base/cursor.h"
#include "symcache/common/range_map.h"
#include "symcache/dwarf/file_names.h"

struct line_row {
	uint64_t elf_addr;
	uint32_t file, line;
};

struct line_sequence {
	size_t first_row, end_row;
};

struct line_rows {
	struct range_map map; // Its items index `sequences`.
	VECTOR(struct line_sequence) sequences;
	VECTOR(struct line_row) rows;
	// Those that the program adds to the header's list, as perf's do. They borrow its bytes.
	VECTOR(struct file_name) defined_files;
	// They tell the blocks of one line apart. Only compilers care, so they lie beside the rows.
	bool keeps_discriminators; // For the caller to set.
	VECTOR(uint32_t) discriminators;
};

// Fills zeroed `rows` from the program that `bytes` start with. False tells of damage.
bool line_rows_read(struct line_rows *rows, struct bytes bytes, bool big_endian);
void line_rows_deinit(struct line_rows *rows);

const struct line_row *line_rows_find(const struct line_rows *rows, uint64_t elf_addr); // Or NULL.

static inline uint32_t line_rows_discriminator(const struct line_rows *rows,
					       const struct line_row *row)
{
	size_t index = (size_t)(row - rows->rows.items);
	return index < rows->discriminators.count ? rows->discriminators.items[index] : 0;
}
