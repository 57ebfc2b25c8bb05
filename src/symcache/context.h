// What all the parts of one symcache share. Each member says itself how threads may use it.
#pragma once

#include "symcache/containers.h"
#include "symcache/copies.h"
#include "symcache/deleted_files.h"
#include "symcache/demangle.h"
#include "symcache/kallsyms_files.h"
#include "symcache/problems.h"

struct symcache_context {
	struct symcache_options options; // Immutable.
	struct problems problems;
	struct demangler *demangler;
	struct kallsyms_files kallsyms_files;
	struct containers containers;
	struct deleted_files deleted_files;
	struct copies copies;
};
