// The summary of `sched timehist`: each thread's runs or waits, and each CPU's idle time.
#pragma once

#include "merge/sched/replay.h"

struct summary_style {
	bool shows_waits;      // The kinds of wait, in the place of the spread of runs.
	bool is_of_idling;     // The result is from idle_causes_replay().
	uint64_t unknown_time; // What is shown for one: UNKNOWN_TIME, or 0.
};

void run_summary_append(struct buffer *out, const struct recording *recording,
			const struct sched_rules *rules, const struct sched_result *result,
			struct summary_style style);
