// Follows every thread through the scheduler's events, on all workers.
//
// When a thread leaves a CPU, nothing before that matters to its next wait. So in a chunk, a worker
// takes a thread's steps itself from its first switch out on, and sums them up. It leaves to the
// join only the few steps up to that one, and a summary:
//
//     one thread in one chunk:   woken  in  OUT | woken  in  out  in  out  woken
//                                '-- the join --'---------- one summary ---------'
//
// Threads: the hooks of a printer run on all workers at once, and in the join.
#pragma once

#include "base/buffer.h"
#include "merge/sched/thread.h"
#include "workers/pipeline.h"

// For a view with a line for each event. The start of a line depends on the thread's past, so it
// may come from the join, whose `printer` is the number of workers. Its end comes from a worker.
struct sched_printer {
	void (*stay)(struct sched_printer *self, unsigned printer, const struct sched_task *task,
		     const struct step *step, const struct stay *stay, struct buffer *out);
	void (*end_stay)(struct sched_printer *self, unsigned worker, const struct chunk_item *item,
			 struct bytes raw, struct buffer *out);
	// A whole line for a STEP_WAKE or a STEP_MOVE.
	void (*action)(struct sched_printer *self, unsigned printer, const struct sched_task *task,
		       const struct step *step, struct buffer *out);
	// Gets the lines in order, in two parts that may split one. An error ends the run.
	struct error *(*write)(struct sched_printer *self, struct bytes head, struct bytes rest);
	bool shows_wakeups, shows_migrations;
};

struct sched_result {
	// An id that passed to another thread comes twice. The order depends on content alone.
	VECTOR(struct sched_thread) threads;
	struct time_range span; // Of the context switches.
	bool is_system_wide;
	struct arena names;
};

// Uses up the recording's records. `printer` and `progress` may be NULL.
struct error *sched_replay(struct recording *recording, const struct sched_events *events,
			   const struct sched_rules *rules, struct sched_printer *printer,
			   struct progress *progress, struct sched_result *ret);
void sched_result_deinit(struct sched_result *result);
