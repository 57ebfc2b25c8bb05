#include "workers/live_pace.h"

struct error *live_pace_advance(struct live_pace *pace, struct pipeline *pipeline, int64_t deadline)
{
	struct error *err = pipeline_advance(pipeline, deadline);
	if (err || pipeline_has_ended(pipeline))
		return err;
	uint64_t rounds = ingest_counts(pipeline_ingest(pipeline))->of_type[RECORD_FINISHED_ROUND];
	int64_t now = g_get_monotonic_time();
	if (rounds != pace->rounds)
		pace->last_round_time = now;
	pace->rounds = rounds;
	if (now - pace->last_round_time < pace->silence)
		return NULL;
	pipeline_catch_up(pipeline);
	return pipeline_advance(pipeline, now);
}
