// The summary of `sched timehist`: each thread's runs or waits, and each CPU's idle time.
#pragma once

#include "merge/sched/replay.h"

// `shows_waits` puts the kinds of wait in the place of the spread of runs.
void run_summary_append(struct buffer *out, const struct recording *recording,
			const struct sched_rules *rules, const struct sched_result *result,
			bool shows_waits);
