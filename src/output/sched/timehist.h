// `sched timehist`: a line each time that a thread leaves a CPU, in the layout of perf 7.2.
#pragma once

#include "merge/sched/replay.h"
#include "output/destination.h"
#include "symcache/symcache.h"

struct timehist_options {
	bool shows_wakeups, shows_migrations, shows_next, shows_state, shows_priority;
	bool shows_cpu_columns, shows_delay_before_move;
	bool only_idle;	       // Only the switches to the idle thread, and from it.
	uint64_t unknown_time; // What is shown for one: UNKNOWN_TIME, or 0.
	uint32_t most_frames;  // 0 for no stacks.
};

// Writes the heading, which `*ret` follows up. All arguments must outlive it.
struct error *timehist_begin(const struct recording *recording, const struct sched_events *events,
			     struct symcache *cache, const struct timehist_options *options,
			     struct destination to, struct sched_printer **ret);
void timehist_destroy(struct sched_printer *printer);
DEFINE_SCOPED(struct sched_printer, timehist_destroy)
