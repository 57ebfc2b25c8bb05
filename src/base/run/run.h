// What every pass of one run of the program shares. src/cli makes it, and frees it last.
#pragma once

#include "base/code/module.h"
#include "base/threads/pool.h"
#include "base/threads/timings.h"
#include "base/warnings.h"

struct run {
	struct pool *pool;
	struct timings *timings;
	struct warnings *warnings;
	struct module_table *modules;
};

struct error *run_create(unsigned jobs, struct run **ret);
void run_destroy(struct run *run);
DEFINE_SCOPED(struct run, run_destroy)
