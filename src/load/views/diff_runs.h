// The view of `diff` for several runs a side: what each event costs before and after.
#pragma once

#include "load/views/diff.h"
#include "profile/diff/costs.h"

struct runs_request {
	const char *const *paths; // One for each run; NULL-ended.
	struct runs runs;
	bool knows_work; // Else each run has done the same, and its `work` is 1.
	struct key_list keys;
	bool has_default_keys;
};

// Gives a struct costs for each event that all runs have and the filters leave. The loader owns the
// list, which borrows the request.
struct error *compare_runs(struct loader *loader, const struct runs_request *request,
			   const GPtrArray **ret);
