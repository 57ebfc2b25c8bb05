// Files that have no name any more, or never had one, and that processes still run. They are
// reached through /proc/PID.
// Threads: any. A zeroed list is one that has not been read yet.
#pragma once

#include <glib.h>

#include "symcache/common/once.h"

struct deleted_files {
	struct once listed;
	GHashTable *by_path; // A path to a table from "DEVICE INODE" to a path under /proc.
};

void deleted_files_deinit(struct deleted_files *files);
// A way to each of the files that once had `path`. The strings are borrowed; the list is for
// g_list_free().
GList *deleted_files_at(struct deleted_files *files, const char *path);

// Without the " (deleted)" that the kernel appends. For g_free().
char *path_before_deletion(const char *path);
