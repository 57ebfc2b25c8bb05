// Runs a pipeline in short steps behind a perf that is recording now, and that holds no record
// back for long. So results are never more than a moment old.
// Threads: the pool's creator.
#pragma once

#include "workers/pipeline.h"

struct live_pace {
	// In microseconds. When no round has ended for so long, perf's buffers are empty.
	int64_t silence;

	uint64_t rounds;
	int64_t last_round_time;
};

// As pipeline_advance(). But the last samples of a program that has gone to sleep do not wait for
// later rounds, which may never come.
struct error *live_pace_advance(struct live_pace *pace, struct pipeline *pipeline,
				int64_t deadline);
