// What the searches for all kinds of file share: the walk through candidates, and the usual places.
// Threads: any. Ownership: the caller closes the file that a search has found.
#pragma once

#include "symcache/context.h"
#include "symcache/debuginfod.h"
#include "symcache/elf_file.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

// A walk through candidate paths, which keeps the first file with the wanted build id.
struct search {
	struct symcache_context *context;
	struct build_id wanted; // If unknown, any file fits.
	bool wants_code, may_be_packed;
	struct elf_file *found;
	struct module_file refused; // The first file of another build, if its path is set.
};

void search_try(struct search *search, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Notes a file that is not the wanted one.
void search_refuse(struct search *search, const struct elf_file *file);
// What the search came to. Unless it found a file, that is a problem with `name`.
struct module_file search_conclude(const struct search *search, const char *name);
// Tries perf's build-id cache, where the file is called `cached_name`, and the debug directories.
void search_by_build_id(struct search *search, const char *cached_name);
// Tries .build-id/XX/REST and then `suffix` in each debug directory.
void search_debug_dirs(struct search *search, const char *suffix);
void search_servers(struct search *search, enum fetched_file kind);

// What stands before the recorded machine's absolute paths: "" without --symfs.
const char *locate_root(const struct symcache_options *options);
// The path of `name` in perf's build-id cache, for g_free(); NULL if it is not there.
char *locate_cached(const struct symcache_options *options, const struct build_id *id,
		    const char *name);
// The user's and then the system's, for g_strfreev().
char **locate_debug_dirs(const struct symcache_options *options);

// These two are for g_free().
char *path_by_build_id(const char *dir, const struct build_id *id, const char *suffix);
// Without the " (deleted)" that the kernel appends.
char *path_before_deletion(const char *path);
