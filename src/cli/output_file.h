// A file that appears whole or not at all: it is written under a temporary name, then renamed.
// "-" is standard output. That, devices and named pipes are written directly.
#pragma once

#include <sys/stat.h>

#include "base/error.h"

struct output_file {
	int fd;
	char *name;	      // For messages: the path as given, or "standard output".
	char *final_path;     // NULL when writing directly.
	char *temporary_path; // NULL when writing directly, and once committed.
};

// A new file gets `mode` less the umask; one that replaces another is also no more open than that.
struct error *output_file_open(const char *path, mode_t mode, struct output_file **ret);
// Removes what was not committed.
void output_file_destroy(struct output_file *file);
DEFINE_SCOPED(struct output_file, output_file_destroy)

// Opens a new file up to `mode`, within the limits of output_file_open(). If `group` is not the
// file's own, the two have other members, so only what both the group and all others may do counts.
void output_file_share_like(struct output_file *file, mode_t mode, gid_t group);

struct error *output_file_write(struct output_file *file, const void *data, size_t size);
struct error *output_file_commit(struct output_file *file);

// stat(), where "-" is `standard_fd`.
bool path_status(const char *path, int standard_fd, struct stat *ret);
