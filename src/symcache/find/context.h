// What all the parts of one symcache share. Each member says itself how threads may use it.
#pragma once

#include "base/run/run.h"
#include "symcache/common/module_file.h"
#include "symcache/common/problems.h"
#include "symcache/find/containers.h"
#include "symcache/find/copies.h"
#include "symcache/find/deleted_files.h"
#include "symcache/find/kallsyms_files.h"
#include "symcache/symbols/demangle.h"

struct symcache_context {
	struct symcache_options options; // Immutable.
	const struct run *run;
	struct problems problems;
	struct demangler *demangler;
	struct kallsyms_files kallsyms_files;
	struct containers containers;
	struct deleted_files deleted_files;
	struct copies copies;
	struct shared_table *unread_declarations;
	struct shared_table *dump_indexes; // See source_dump.c.
};
