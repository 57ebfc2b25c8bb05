// The function table (pclntab) by which Go's runtime walks its own stacks, as Go 1.18 and later
// write it. It stays when a program is stripped.
// Threads: any. It only reads, in place, so opening takes no time. Ownership: all is borrowed.
#pragma once

#include "base/cursor.h"
#include "symcache/common/source_frame.h"

struct go_table {
	struct bytes names, units, files, values, functions;
	uint32_t function_count; // 0 if the table cannot be read.
	uint8_t word_size, instruction_alignment;
	bool has_start_lines; // From Go 1.20.
	// These two are in the program's module data. Before Go 1.26 the table has the first too.
	uint64_t text_start;
	struct bytes function_data; // Holds the trees of inlined calls. Empty if unknown.
};

// A flag: the function moves the stack pointer in a way that its frame sizes do not follow.
#define GO_WRITES_SP 2

struct go_function {
	const char *name;
	uint64_t start, size;
	uint32_t start_line; // 0 if unknown.
	uint8_t flags;
	// Offsets in `values`, or 0. C functions that Go's linker has added have none.
	uint32_t frame_sizes, file_numbers, lines, call_numbers;
	uint32_t first_file; // Its unit's, in `units`.
	uint32_t call_tree;  // In `function_data`.
};

// `bytes` start with the table, and may go on past it. False, and `table` empty, if it is none.
bool go_table_open(struct go_table *table, struct bytes bytes);
// Where a function starts, counted from `text_start`. The one after the last is the end of all.
uint32_t go_table_function_offset(const struct go_table *table, uint32_t number);
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *ret);

// How far the function has moved the stack pointer by then. Negative if unknown.
int32_t go_frame_size(const struct go_table *table, const struct go_function *function,
		      uint64_t address);
// Appends the inlined functions, if wanted, and then a nameless frame for the real one. Appends
// nothing if the tables contradict each other.
void go_describe(const struct go_table *table, const struct go_function *function, uint64_t address,
		 bool with_inlines, bool with_lines, struct source_frames *frames);
