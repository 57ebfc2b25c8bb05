// A file that appears whole or not at all: it has no name until it is committed.
// Descriptors that are open already ("-", /dev/stdout, /dev/fd/N), devices and named pipes are
// written directly.
#pragma once

#include <sys/stat.h>

#include "base/cursor.h"
#include "base/error.h"

struct output_file {
	int fd;
	char *name;	      // For messages: the path as given, or "standard output".
	char *final_path;     // NULL when writing directly.
	char *temporary_path; // Only while the unfinished file has to have a name.
	mode_t mode;	      // What it gets when it is committed. Until then it is private.
	gid_t group;	      // Whom the group bits of `mode` are for.
	bool is_revealed;
};

struct error *output_file_open(const char *path, struct output_file **ret);
// Removes what was not committed.
void output_file_destroy(struct output_file *file);
DEFINE_SCOPED(struct output_file, output_file_destroy)

// Keeps from the file all who may not read `input`, which is a path or "-".
void output_file_restrict(struct output_file *file, const char *input);
// The same for the folder of a --threads recording, and each of its data files.
void output_file_restrict_to_folder(struct output_file *file, const char *folder);

// Appends `rest`, waits for the disk, and puts the file in place. Subcommands go through
// output_commit().
struct error *output_file_commit(struct output_file *file, struct bytes rest);

// In place of committing, for a file that is of use while it is being written. The first puts it in
// place, for its owner alone, and keeps an earlier one as NAME.old. The second waits for the disk.
struct error *output_file_reveal(struct output_file *file);
struct error *output_file_settle(struct output_file *file);

// True for "-" and for every other name of an open descriptor.
bool path_names_descriptor(const char *path);
