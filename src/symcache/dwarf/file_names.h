// The files that a line table's header lists. libdw gives them only after it has run and sorted
// the whole line program.
// Threads: one reads them; then any may ask. Ownership: the names are borrowed from the sections.
#pragma once

#include "base/cursor.h"
#include "base/vector.h"

struct line_sections {
	struct bytes lines, line_strings, strings;
	bool big_endian;
};

struct file_name {
	const char *name;
	uint64_t folder;
};

struct file_names {
	VECTOR(struct file_name) folders, files; // By their numbers.
};

// Fills a zeroed list from the table at `offset`, up to any damage, of which false tells.
// `unit_folder` may be NULL.
bool file_names_read(struct file_names *names, const struct line_sections *sections,
		     uint64_t offset, const char *unit_folder);
void file_names_deinit(struct file_names *names);

// Without "." and "..", so that a header has one path in all units. For g_free(); NULL if unknown.
char *file_names_path(const struct file_names *names, uint64_t number);
