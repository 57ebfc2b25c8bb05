// Puts binaries into perf's build-id cache, laid out as perf does it:
//
//     .build-id/XX/REST  ->  PATH/XXREST/elf
//
// perf makes hard links, so `cp` over a program spoils its entry. Here only a distribution's files
// are linked, and the rest are copied.
// Threads: any may add. A thread of its own does the work, so that no reader of perf's output
// is held up.
#pragma once

#include "base/warnings.h"
#include "symcache/common/options.h"
#include "symcache/elf/elf_file.h"

struct cache_writer;

// For the cache that `options` name. Gives NULL if they say that there is none.
struct cache_writer *cache_writer_create(const struct symcache_options *options,
					 struct warnings *warnings);
// Waits until all is written.
void cache_writer_destroy(struct cache_writer *writer);
DEFINE_SCOPED(struct cache_writer, cache_writer_destroy)

// `file` holds the module's code.
void cache_writer_add(struct cache_writer *writer, const struct module *module,
		      const struct elf_file *file);
// Adds the symbols of the running kernel, unless their addresses are hidden from us.
void cache_writer_add_kernel(struct cache_writer *writer);
