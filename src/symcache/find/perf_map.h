// The perf-PID.map in which a JIT compiler lists its code.
// Threads: one opens it; then any may search. A zeroed one is empty.
#pragma once

#include "base/code/undated_code.h"
#include "symcache/find/context.h"
#include "symcache/symbols/symbol_table.h"

struct perf_map {
	const char *path;
	char *text; // Holds the names.
	struct undated_code code;
	struct map_growth *growth; // Asked for the addresses that `code` lacks.
};

// Judges the files that could be the map of the module's process, and puts the inode of the one
// found, and the verdict on it, in place of the evidence. So a map is read once, however many
// recordings there are of its process.
struct module perf_map_settle(const struct symcache_context *context,
			      const struct module *recorded);

// Whether there is a file that could be its map, be it of use or not.
bool perf_map_exists(const struct symcache_context *context, const struct module *module);
// Finds and reads the map of the module's process. It stays empty if there is none.
struct module_file perf_map_open(struct perf_map *map, struct symcache_context *context,
				 const struct module *module);
void perf_map_close(struct perf_map *map);

struct symbol perf_map_find(const struct perf_map *map, struct symcache_context *context,
			    uint64_t address);
