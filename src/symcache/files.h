// Opening paths that a recording chose, which may name anything.
#pragma once

#include <stddef.h>

// A descriptor, or -1 unless `path` is a readable regular file. Never opens a device or a FIFO.
int open_regular_file(const char *path);
// The contents and a NUL, for g_free(); NULL unless `path` is a readable regular file.
char *read_regular_file(const char *path, size_t *size);
