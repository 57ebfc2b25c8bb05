// Off-CPU time. A thread's sample of a context switch starts a *sleep*, which lasts until the
// record that switches the thread in again, or else until the recording ends. The two may reach
// different workers, so each keeps a log, and sleeps get their lengths once all are done.
#pragma once

#include "base/vector.h"
#include "ingest/chunk.h"
#include "ingest/header/recording.h"

// At equal times, they are taken to have happened in this order.
enum switch_kind {
	SWITCH_NEW_THREAD, // The id passes to another thread.
	SWITCH_IN,
	SWITCH_SAMPLE,
	SWITCH_OUT,
	SWITCH_EXIT,
};

struct thread_switch {
	uint64_t time;
	int32_t tid;
	uint8_t kind;	 // An enum switch_kind.
	bool has_exited; // By then. Known once all switches are sorted.
};

struct sleep {
	uint64_t start, length;
	int32_t tid;
	uint16_t event;
	bool is_in_histogram; // Those that are have its `item_of_sample`, in the same order.
};

struct switch_log {
	VECTOR(struct thread_switch) switches;
	VECTOR(struct sleep) sleeps;
	bool is_cpu_wide;
	uint64_t unended_sleeps, lost_sleeps; // Counted on weighing.
};

struct tally;

// The first event whose samples can start sleeps, as a second would count them again; else that of
// `perf record --off-cpu`, whose samples need no weighing. The error says what the recording lacks.
struct error *off_cpu_find_event(const struct recording *recording, const struct event **ret);

struct switch_log switch_log_copy(const struct switch_log *log);
void switch_log_deinit(struct switch_log *log);
// Logs the item if it is a switch. Returns whether it may be the sample that starts a sleep.
bool switch_log_read(struct switch_log *log, const struct event *sleep_event,
		     const struct chunk_item *item);
// False for an idle CPU's thread, which does not wait for anything.
bool switch_log_add_sleep(struct switch_log *log, const struct event *event,
			  const struct origin *origin, bool is_in_histogram);

// Weighs the tallies' entries and totals by the sleeps' nanoseconds, and writes their moments.
// A sleep whose end was lost is taken out, and warned of. `last_time` is that of the last record.
void off_cpu_weigh(const struct recording *recording, uint64_t last_time,
		   struct tally *const *tallies, size_t count);
