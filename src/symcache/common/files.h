// Opening paths that a recording chose, which may name anything.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// A descriptor, or -1 and errno. A device or a FIFO is never opened, and counts as missing.
int open_regular_file(const char *path);
// Whether an errno says that there is no such file, rather than that it cannot be read.
bool error_means_missing(int error);
// The contents and a NUL, for g_free(); NULL unless `path` is a readable regular file.
char *read_regular_file(const char *path, size_t *size);
