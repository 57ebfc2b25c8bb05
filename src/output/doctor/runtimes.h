// Tells which language's runtime a process has, so that advice can name that one's options.
#pragma once

#include "symcache/symcache.h"

enum runtime {
	RUNTIME_PYTHON = 1 << 0,
	RUNTIME_GO = 1 << 1,
	RUNTIME_NODE = 1 << 2,
	RUNTIME_JAVA = 1 << 3,
	RUNTIME_DOTNET = 1 << 4,
	ANY_RUNTIME = (1 << 5) - 1,
};

// Each gives a set of bits. `name` is that of a thread, or a file's without its folder.
unsigned runtimes_of_name(const char *name);
unsigned runtimes_of_module(struct symcache *cache, const struct module *module);
