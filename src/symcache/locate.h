// Finds the files of a module. docs/symbols.md lists the places in order.
// Threads: any. Ownership: the caller closes what it gets; NULL means that nothing fitted.
#pragma once

#include "symcache/context.h"
#include "symcache/debuginfod.h"
#include "symcache/elf_file.h"

// A walk through candidate paths, which keeps the first file with the wanted build id.
struct search {
	struct symcache_context *context;
	struct build_id wanted; // If unknown, any file fits.
	bool wants_code, may_be_packed;
	struct elf_file *found;
	struct module_file refused; // The first file of another build, if its path is set.
};

void search_try(struct search *search, const char *format, ...) G_GNUC_PRINTF(2, 3);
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

void locate_binary(struct search *search, const struct module *module);
// A file with the DWARF, or at least the symbols, that `binary` lacks.
struct elf_file *locate_debug_file(struct symcache_context *context, const struct module *module,
				   const struct elf_file *binary);
// The text of a process's perf-PID.map, as read_regular_file() gives it.
char *locate_perf_map(const struct symcache_options *options, int32_t pid, size_t *size);
// The file that dwz moved the common DWARF of `debug_file` to.
void locate_dwz_file(struct search *search, const struct elf_file *debug_file, const char *link);
