// What a thread looked like from some time on.
#pragma once

#include "ingest/timeline/address_space.h"

struct thread_name {
	const char *text;    // ":TID" for a thread that has no name yet.
	uint32_t index;	     // Small and dense.
	bool is_placeholder; // It is such a ":TID".
};

struct task_view {
	uint64_t since;
	const struct thread_name *name; // Lives as long as the ingest.
	struct address_space *user, *kernel;
	// The process's mappings before its last exec. While the kernel loads the new program, the
	// user registers still point there.
	struct address_space *before_exec;
	// All mappings of the process, also those without code. Only if the ingest keeps them.
	struct address_space *data;
};
