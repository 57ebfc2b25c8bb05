// The part of `fastreport diff` that compares the costs of several runs a side.
#pragma once

#include "cli/invocation/invocation.h"
#include "profile/rows/sort_key.h"

struct diff_runs_options {
	struct key_list keys;
	const char *format, *fail_slower; // As typed, or NULL.
	bool has_default_keys, skips_noise, is_quiet;
};

// Appends a sentence, for g_free(), for each cost that grew by more than --fail-slower allows.
struct error *run_diff_of_runs(const struct invocation *call, const struct diff_runs_options *typed,
			       GPtrArray *growths);
