// The scheduler's tracepoints in a made-up recording. Times are in microseconds, and the thread N
// is named "tN".
#pragma once

#include "support/given_tracepoints.h"

#define US(time) ((uint64_t)(time)*1000)

// In the numbering of current kernels.
enum {
	PREEMPTED = 0x100,
	SLEEPING = 0x1,
	UNINTERRUPTIBLE = 0x2,
	ZOMBIE = 0x20,
};

struct given_sched_events {
	const char *switch_print; // Default: one that names no states.
	struct perf_event_attr attr;
	bool without_wakeups;
};
// Call first.
#define given_sched_events(...) add_sched_events(&(struct given_sched_events){ __VA_ARGS__ })
void add_sched_events(const struct given_sched_events *given);

// Names them, as perf does with the threads that it finds.
void given_threads(int32_t first, int32_t last);
void given_switch(uint64_t time, uint32_t cpu, int32_t from, int64_t state, int32_t to);
// The thread leaves CPU 0 to the idle one.
void given_switch_in_container(uint64_t time, int32_t tid, int32_t host_tid, int64_t state);
void given_waking(uint64_t time, uint32_t cpu, int32_t waker, int32_t woken);
void given_migration(uint64_t time, int32_t mover, int32_t moved, uint32_t from, uint32_t to);
