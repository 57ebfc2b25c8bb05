// The source lines of one function of a jitdump file.
// Threads: one reads them; then any may search. A zeroed one is empty.
#pragma once

#include "base/code/jitdump.h"
#include "symcache/common/source_frame.h"

struct jit_line {
	uint64_t offset;
	uint32_t line;
	const char *file; // Lasts for ever.
};

struct jit_lines {
	VECTOR(struct jit_line) rows; // By offset.
};

// Leaves them empty if the record makes no sense for the function.
void jit_lines_read(struct jit_lines *lines, const struct jitdump_header *header,
		    struct bytes record, const struct jitdump_entry *function);
void jit_lines_deinit(struct jit_lines *lines);

// Node.js 20 spoils the start of a file's name. Where that puts a NUL into it, perf takes the next
// bytes for an entry of its own, whose file is `rest`; else that is NULL. Gives the true name,
// which lasts for ever, or NULL if the name of the function does not tell it.
const char *jit_lines_mend_file(const char *function, const char *file, const char *rest);

// Leaves the frame's name NULL.
struct source_frame jit_lines_find(const struct jit_lines *lines, uint64_t offset);
