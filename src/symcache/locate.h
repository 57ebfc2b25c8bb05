// Finds the file that holds a module's code or names. docs/symbols.md lists the places in order.
// Threads: any.
#pragma once

#include "symcache/search.h"

void locate_binary(struct search *search, const struct module *module);
// The text of a process's perf-PID.map, as read_regular_file() gives it.
char *locate_perf_map(const struct symcache_options *options, int32_t pid, size_t *size);
