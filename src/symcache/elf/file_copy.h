// A copy of a file in memory, which stays as it is when the file is overwritten. A mapping of the
// file itself would then show the new contents, or raise SIGBUS.
// Threads: any.
#pragma once

#include <sys/stat.h>

// For a run that watches live programs, one of which may be rebuilt meanwhile. Holds for the
// process.
void file_copies_enable(void);

// A descriptor of the copy. It is -1 if they are not enabled, for a distribution's file, for one of
// over 32 MB, and when descriptors run short.
int file_copy_make(int fd, const char *path, const struct stat *status);
