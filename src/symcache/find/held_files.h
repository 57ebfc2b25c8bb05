// Files that running programs have mapped, held open from the moment that this is known. So they
// can still be read once they are deleted, or their container has gone.
// Threads: any; a lock guards the table. Ownership: all stay open until held_files_destroy().
#pragma once

#include "base/code/module.h"

struct running_mapping {
	int32_t pid;
	uint64_t start, size;
	const char *path; // As its process sees it.
	struct build_id build_id;
	uint64_t inode; // If the id is unknown.
};

struct held_files;

// Raises our limit on open files, so programs that are to inherit the old one must have started.
struct held_files *held_files_create(void);
void held_files_destroy(struct held_files *files);
DEFINE_SCOPED(struct held_files, held_files_destroy)

// Does nothing if the process has gone, or half of the descriptors that we may have are taken.
void held_files_add(struct held_files *files, const struct running_mapping *mapping);
// A path to what may be the module's file, for g_free(); or NULL. The caller has to judge it.
char *held_files_find(struct held_files *files, const struct module *module);
