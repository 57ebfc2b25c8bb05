// An observation is one thing that counts: a sample, a branch in it, or the sleep that it begins.
// Labels are taken from it.
// Threads: each worker has an observer of its own. Bound dimensions are immutable.
#pragma once

#include "dimension/dimension.h"
#include "dimension/parallelism.h"
#include "ingest/timeline/cgroups.h"
#include "unwind/unwinder.h"

// What a worker needs to take labels. It costs next to nothing until that is done.
struct observer {
	struct symcache *cache;
	struct unwinder *unwinder;
	uint64_t time_quantum;		// In nanoseconds, for the dimension `time`.
	struct parallelism parallelism; // For that dimension.
	struct tracepoint_formatter *tracepoints;
	const struct task_view *traced_task; // While those are formatted.
	struct cgroup_index cgroups;
	struct buffer text; // Of the last label that was made of bytes.
};

// It must then stay where it is.
void observer_init(struct observer *observer, const struct recording *recording,
		   struct symcache *cache, struct unwinder *unwinder);
void observer_deinit(struct observer *observer);
// Call it before any observation of the chunk.
void observer_enter_chunk(struct observer *observer, const struct chunk *chunk);

struct observation {
	struct observer *observer;
	const struct chunk_item *item;
	const struct sample *sample;
	const struct branch *branch; // With NEEDS_BRANCHES.
};

// The id of the site at one end of its branch, and the mode that ran there.
uint32_t observation_branch_end(const struct observation *observation, uint64_t address,
				unsigned *cpumode);

// As tracepoint_append().
bool observation_append_trace(const struct observation *observation, struct buffer *out);

// A row as it applies to one recording.
struct bound_dimension {
	const struct dimension *row;
	const void *layout;
};

bool dimension_is_recorded(const struct dimension *dimension, const struct event *event);
bool dimension_is_in_any(const struct dimension *dimension, const struct event_list *events);
// The result lives as long as the arena.
struct error *dimension_bind(const struct dimension *dimension, const struct recording *recording,
			     struct arena *arena, struct bound_dimension *ret);

static inline struct raw_value observation_take(const struct observation *observation,
						struct bound_dimension dimension)
{
	return dimension.row->take(observation, dimension.layout);
}

// The text of either holds until the observer is used again.
struct label_value observation_resolve(const struct observation *observation,
				       struct bound_dimension dimension, struct raw_value raw);

static inline struct label_value observation_label(const struct observation *observation,
						   struct bound_dimension dimension)
{
	return observation_resolve(observation, dimension,
				   observation_take(observation, dimension));
}
