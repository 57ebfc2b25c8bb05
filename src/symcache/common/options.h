// What a symcache is asked to find, and where it may look.
#pragma once

#include "base/code/module.h"

enum demangling {
	DEMANGLE_NAMES, // No parameters.
	DEMANGLE_FULL,
	DEMANGLE_SHORT, // No parameters, and no template arguments.
	DEMANGLE_NONE,
};

struct download {
	struct build_id id;
	uint64_t done, total; // Bytes. The total is 0 if unknown.
	bool is_first_report, has_ended;
};

// Zero is the default of each. The strings must outlive the cache.
struct symcache_options {
	bool inlines; // Find the inlined functions at an address.
	bool lines;   // Find source files and lines.
	enum demangling demangling;
	const char *symfs;
	const char *buildid_dir;       // NULL: ~/.debug.
	const char *const *debug_dirs; // NULL-ended; searched before /usr/lib/debug.
	const char *kallsyms, *vmlinux;
	bool ignores_vmlinux; // Any that is installed or served.
	const char *guest_kallsyms;
	// Called now and then, by any thread, while a download lasts, and when it has ended.
	void (*report_download)(const struct download *download);
	bool asks_no_server;
	size_t lazy_piece_size; // See debug_sections.h. Tests make it small.

	// For programs that run while they are unwound. Both are borrowed.
	struct held_files *held_files;
	struct cache_writer *cache_writer; // Gets each binary that is found.
};
