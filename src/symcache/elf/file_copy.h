// A copy of a file in memory, which stays as it is when the file is overwritten. A mapping of the
// file itself would then show the new contents, or raise SIGBUS.
// Threads: any.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

// For a run that watches live programs, one of which may be rebuilt meanwhile. Holds for the
// process.
void file_copies_enable(void);
bool file_copies_are_enabled(void);

// A descriptor of the copy. It is -1 if the file no longer has the status, and when descriptors run
// short.
int file_copy_of(int fd, const struct stat *status);
// Whether enough descriptors are left if this new one stays open.
bool file_copy_may_keep(int fd);

// Whether they are of one file, which was not written to in between.
bool file_statuses_match(const struct stat *a, const struct stat *b);
