// The loads and moves in a jitdump file, by the process that wrote them. A compiler and the workers
// that are forked from it share one, so it is read once.
// Threads: one at a time.
// Ownership: it counts its references, and holds the entries' names but not their instructions.
#pragma once

#include "base/arena.h"
#include "base/code/jitdump.h"
#include "base/vector.h"

struct jit_entries {
	VECTOR(struct jitdump_entry) list; // In the file's order.
};

struct jit_file {
	const char *path, *found_path; // As it was recorded, and here. Both last for ever.
	struct jitdump_reader reader;
	size_t size;	     // When it was last read.
	GHashTable *entries; // By the writer's pid.
	struct arena names;
};

// Reads nothing yet. `found_path` is NULL if there is no file to use.
struct jit_file *jit_file_create(const char *path, const char *found_path);
struct jit_file *jit_file_ref(struct jit_file *file);
void jit_file_unref(struct jit_file *file);

// Adds the entries that have been written since the last time.
struct error *jit_file_read(struct jit_file *file);
bool jit_file_has_grown(const struct jit_file *file);
// Where the first bytes are that made no record, or 0.
size_t jit_file_damaged_at(const struct jit_file *file);

// Valid until the next read.
struct jit_entries jit_file_entries(const struct jit_file *file, uint32_t pid);
