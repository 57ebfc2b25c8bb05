// How often each piece of code ran, by event and binary: all that a compiler's profile needs of
// the recordings. It is counted by file offset, so no binary is read for it.
// Threads: the pool's creator. Each worker counts on its own, and those counts are added up.
// Ownership: it borrows modules from the run.
#pragma once

#include "base/containers/hash_index.h"
#include "workers/pipeline.h"
#include "workers/selector.h"

#define ELSEWHERE UINT64_MAX // In another binary, or not known.

// A taken branch, and the run of code from its target up to and with the next taken branch.
struct trace {
	uint64_t from, to, end;
	uint64_t count, mispredicts;
};

struct trace_table {
	VECTOR(struct trace) all; // In no order.
	struct hash_index index;
};

struct module_counts {
	const char *event;	     // Interned.
	const struct module *module; // NULL for all code that is in no file.
	bool is_wanted;		     // Else only `samples` is kept.
	uint64_t samples;
	struct trace_table hits; // The sampled instructions, as runs of one.
	struct trace_table traces;
};

struct code_counts {
	GPtrArray *all; // Of struct module_counts, in no order.
	GHashTable *set;
};

void code_counts_init(struct code_counts *counts);
void code_counts_deinit(struct code_counts *counts);

struct counting {
	struct symcache *cache;
	struct selection_options selection;
	// Any worker may call it. NULL wants all modules.
	bool (*wants)(const void *context, const struct module *module);
	const void *context;
};

// Uses up the recording's records. After an error, nothing has been added. `progress` may be NULL.
struct error *code_counts_add(struct code_counts *counts, struct recording *recording,
			      const struct counting *counting, struct progress *progress);
