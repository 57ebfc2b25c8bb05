// Paths as users give them, where "-" is a standard stream.
#pragma once

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

// stat(), where "-" is `standard_fd`.
static inline bool path_status(const char *path, int standard_fd, struct stat *ret)
{
	return (strcmp(path, "-") == 0 ? fstat(standard_fd, ret) : stat(path, ret)) == 0;
}
