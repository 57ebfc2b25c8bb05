// `sched latency`: how long each thread or program waited for a CPU, in the layout of perf 7.2.
#pragma once

#include "merge/sched/replay.h"

enum latency_key {
	LATENCY_BY_MEAN,
	LATENCY_BY_LONGEST,
	LATENCY_BY_COUNT,
	LATENCY_BY_RUNTIME,
	LATENCY_BY_TID,
	LATENCY_KEY_COUNT,
};

struct latency_options {
	bool shows_unknowns; // Else rows have only numbers, as perf's do.
	bool by_thread;	     // Else threads of one name share a row.
	// The largest comes first. Ties go by the other keys, in the order above.
	enum latency_key keys[LATENCY_KEY_COUNT];
	unsigned key_count;
};

void latency_table_append(struct buffer *out, const struct sched_events *events,
			  const struct sched_result *result, const struct latency_options *options);
