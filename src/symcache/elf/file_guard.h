// Keeps the mappings of a file as they are when it is overwritten, without copying it beforehand.
// With a lease on the file, the kernel holds a writer back until a thread of ours has put a copy
// under the mappings. Where no lease is to be had, that thread makes the copy right away.
// Threads: any; one lock guards all. Ownership: the thread frees a guard that has no mapping left.
#pragma once

#include <sys/stat.h>

#include "base/cursor.h"

struct file_guard;

// `mapping` is a read-only one of the whole file. NULL when descriptors run short, and if it
// `needs_lease` and gets none.
struct file_guard *file_guard_add(int fd, const struct stat *status, struct bytes mapping,
				  bool needs_lease);
// Before it is unmapped.
void file_guard_remove(struct file_guard *guard, struct bytes mapping);
// Whether the mappings no longer depend on the file.
bool file_guard_has_copy(const struct file_guard *guard);
