// A pass over a recording's samples in no particular order, in which each worker adds to a state of
// its own. For a result that needs neither a profile nor the order of the samples.
// Threads: `visit` runs on all workers at once. The rest runs on the caller's thread.
#pragma once

#include "workers/pipeline.h"
#include "workers/selector.h"

struct sample_pass {
	void *context;
	// Without a selection every sample is visited, and only decoded.
	struct selection *selection;
	bool wants_stacks;

	size_t state_size; // A state starts as zeros.
	// Optional. Prepares a worker's state.
	void (*begin)(void *context, void *state);
	void (*visit)(const void *context, void *state, const struct chunk_item *item,
		      const struct selected_sample *found);
	// Adds a state to the result, and frees what it holds. Also after an error.
	void (*collect)(void *context, void *state);
	// Optional. Runs last, if all went well.
	void (*finish)(void *context, const struct ingest *ingest);
};

// Uses up the recording's records. `progress` may be NULL.
struct error *sample_pass_run(const struct sample_pass *pass, struct recording *recording,
			      struct progress *progress);
