// What the searches for all kinds of file share: the walk through candidates, and the usual places.
// Threads: any. Ownership: the caller closes the file that a search has found.
#pragma once

#include "symcache/elf/elf_file.h"
#include "symcache/find/context.h"
#include "symcache/find/debuginfod.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define SET_ASIDE ".link" // Ends the name of perf's link in the cache, once a copy has its place.

// A walk through candidate paths, which keeps the first file that is the wanted one.
struct search {
	struct symcache_context *context;
	struct build_id wanted;	     // If unknown, `module` decides.
	const struct module *module; // Of a binary. Without it or an id, any file fits.
	enum {
		TRUST_EVIDENCE,
		TRUST_USER,	    // The place is the user's word for the file.
		TRUST_USER_IF_FITS, // The same, if its code is laid out as the mapping is.
		TRUST_INODE,	    // Files of others are there too.
	} trust;
	struct elf_file *found;
	enum file_verdict verdict; // On that file.
	struct module_file
		refused; // The first that was turned down or unreadable, if it has a path.
};

// Opens a candidate as elf_file_open() does, with links under --symfs followed inside that folder.
// `module` may be NULL. If it is not, `facts` get what its evidence is to be compared with.
struct elf_file *search_open(const struct symcache_context *context, const struct module *module,
			     const char *path, struct file_facts *facts);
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
// The user's and then the system's, for g_strfreev().
char **locate_debug_dirs(const struct symcache_options *options);

// For g_free().
char *path_by_build_id(const char *dir, const struct build_id *id, const char *suffix);
