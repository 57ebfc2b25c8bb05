// What stat() tells of files, and of paths as users give them, where "-" is a standard stream.
#pragma once

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

// stat(), where "-" is `standard_fd`.
static inline bool path_status(const char *path, int standard_fd, struct stat *ret)
{
	return (strcmp(path, "-") == 0 ? fstat(standard_fd, ret) : stat(path, ret)) == 0;
}

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
