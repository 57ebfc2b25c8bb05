// How often each piece of code ran, by event and binary: all that a compiler's profile needs of
// the recordings. It is counted by file offset, so no binary is read for it.
// Threads: the pool's creator. Each worker counts on its own, and those counts are added up.
// Ownership: it borrows modules from the run.
#pragma once

#include "output/pgo/trace_table.h"
#include "workers/pipeline.h"
#include "workers/selector.h"

// An event of one name, in all recordings.
struct counted_event {
	char *name;
	uint32_t type;
	uint64_t config;
	bool has_traces;
};

// Whether their counts add up. Modifiers do not matter, as each tool and machine picks its own, nor
// does the kind of core in a hybrid CPU.
bool counted_events_are_alike(const struct counted_event *a, const struct counted_event *b);

struct module_counts {
	const struct counted_event *event;
	const struct module *module; // NULL for all code that is in no file.
	bool is_wanted;		     // Else only `samples` is kept.
	uint64_t samples;
	struct trace_table hits; // The sampled instructions, as runs of one.
	struct trace_table traces;
};

struct code_counts {
	GPtrArray *all; // Of struct module_counts, in no order.
	GHashTable *set;
	GPtrArray *events; // Of struct counted_event. A worker's counts borrow theirs.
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
