// The source files that debug information names, each read once.
// Threads: any may look up; a lock guards the table, and files are immutable.
// Ownership: files live as long as their table.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/scope.h"

// For sources that have moved: a path loses its first `strip` folders and gets `prefix`.
struct source_relocation {
	const char *prefix; // NULL if they have not moved.
	uint32_t strip;
};

struct source_file {
	time_t modified;
	GPtrArray *lines; // Without their ends.
	char *contents;
};

struct source_files;

struct source_files *source_files_create(const struct source_relocation *relocation);
void source_files_destroy(struct source_files *files);

// NULL if it cannot be read.
const struct source_file *source_files_find(struct source_files *files, const char *path);
// Whether it was written after the binary, so that its lines may not be those that were compiled.
// A relocation is the user's word for it. 0 stands for a binary without a time.
bool source_file_is_stale(const struct source_files *files, const struct source_file *file,
			  time_t binary_modified);
// Counts from 1. NULL if the file has no such line.
const char *source_file_line(const struct source_file *file, uint32_t number);
