// Keeps the mappings of a file as they are when it is overwritten, without copying it beforehand.
// With a lease on the file, the kernel holds a writer back until a thread of ours has put a copy
// under the mappings.
// Threads: any; one lock guards all. Ownership: the thread frees a guard that has no mapping left.
#pragma once

#include <sys/stat.h>

#include "base/cursor.h"

struct file_guard;

// Only the file's owner and root get a lease, and not on every file system.
bool file_guard_is_possible(int fd);
// `mapping` is a read-only one of the whole file. NULL without a lease, or a descriptor to spare.
struct file_guard *file_guard_add(int fd, const struct stat *status, struct bytes mapping);
// Before it is unmapped.
void file_guard_remove(struct file_guard *guard, struct bytes mapping);
// Whether the mappings no longer depend on the file.
bool file_guard_has_copy(const struct file_guard *guard);
