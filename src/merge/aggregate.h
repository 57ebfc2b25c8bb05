// From a recording to its profile: per-worker histograms, their merge, and names.
#pragma once

#include "dimension/parallelism.h"
#include "merge/spans/span_events.h"
#include "merge/wall/wall_events.h"
#include "profile/profile.h"
#include "symcache/symcache.h"
#include "workers/pipeline.h"
#include "workers/selector.h"

struct aggregate_options {
	unsigned needs; // Of enum profile_needs.
	struct dimension_list dimensions;
	uint64_t time_quantum;		// In nanoseconds, for the dimension `time`.
	const struct range_set *levels; // As in struct view_needs.
	struct parallelism
		parallelism; // For that dimension. Left to aggregate_recording() to find.
	bool split_by_cpu;
	bool off_cpu;		// Weigh each context switch by how long its thread then slept.
	struct span_names span; // If they are set, spans count in place of samples.
	struct span_events span_events;	   // Left to aggregate_recording() to find,
	struct span_matcher *span_matcher; // as is this.
	// For NEEDS_STATES and `off_cpu`. Left to it too.
	struct wall_events wall_events;
	struct step_log *step_log;
	const struct range_set *wall_times; // NULL for the whole recording.
	uint32_t wall_max_stack;    // The user's limit, which the unwinder then does not have.
	struct moment_log *moments; // For NEEDS_MOMENTS. Left to it too.
	// Takes only this share of the recording, counted from 0. A count of 0 is the whole.
	uint32_t shard, shard_count;
	struct selection_options selection;
	struct progress *progress; // May be NULL.
	// Workers name sites as they count them, which keeps the stops short.
	bool names_early;
};

// Ends the passes "read and unwind", "merge" and "symbolize". The profile outlives the recording,
// but not the cache.
struct error *aggregate_recording(struct recording *recording, struct symcache *cache,
				  const struct aggregate_options *options, struct profile **ret);

// The same in steps, as for a pipeline. It borrows the recording and the cache.
struct aggregation;

struct error *aggregation_create(struct recording *recording, struct symcache *cache,
				 const struct aggregate_options *options, struct aggregation **ret);
void aggregation_destroy(struct aggregation *aggregation);
DEFINE_SCOPED(struct aggregation, aggregation_destroy)

// For pipeline_advance() and the like.
struct pipeline *aggregation_pipeline(const struct aggregation *aggregation);
// The next three are for while the pipeline stands. `map_cache` is as for symbolize().
// The profile of the recording if it were cut here, but without moments. This changes nothing.
struct profile *aggregation_peek(struct aggregation *aggregation, struct symcache *map_cache);
// The profile of the chunks that were consumed since the last call. Spans, wall-clock and off-CPU
// time allow only one.
struct profile *aggregation_take(struct aggregation *aggregation, struct symcache *map_cache);
// Right after a take: lets go of the cache so far, and of all that it holds.
struct error *aggregation_use_cache(struct aggregation *aggregation, struct symcache *cache);

// For a sink that makes its own entries: the texts that their `comm` refers to.
void profile_take_thread_names(struct profile *profile, const struct ingest *ingest);
