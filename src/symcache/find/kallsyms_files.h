// The kallsyms files of a run, which a kernel and all its modules share.
// Threads: any. Each file is read once, and lives until the list is deinitialized. A zeroed list
//   is empty.
#pragma once

#include <pthread.h>

#include "base/vector.h"

struct kallsyms_files {
	pthread_mutex_t lock; // Guards the list, but is not held while a file is read.
	VECTOR(struct kallsyms_file *) list;
};

void kallsyms_files_deinit(struct kallsyms_files *files);
// NULL if it cannot be read.
const struct kallsyms *kallsyms_files_get(struct kallsyms_files *files, const char *path);
