// Off-CPU time. A thread's sample of a context switch starts a *nap*, which lasts until the record
// that switches the thread in again. The two may reach different workers, so each keeps a log, and
// naps get their lengths once all are done.
#pragma once

#include "base/vector.h"
#include "ingest/chunk.h"
#include "ingest/recording.h"

struct thread_switch {
	uint64_t time;
	int32_t tid;
	bool is_out;
};

struct nap {
	uint64_t start, length;
	int32_t tid;
	uint16_t event;
	bool is_in_histogram; // Those that are have its `item_of_sample`, in the same order.
	bool has_ended;
};

struct switch_log {
	VECTOR(struct thread_switch) switches;
	VECTOR(struct nap) naps;
};

struct tally;

// The first event whose samples can start naps, as a second would count them again. The error says
// what the recording lacks.
struct error *off_cpu_find_event(const struct recording *recording, const struct event **ret);

void switch_log_deinit(struct switch_log *log);
// Logs the item if it is a switch. Returns whether it may be the sample that starts a nap.
bool switch_log_read(struct switch_log *log, const struct event *nap_event,
		     const struct chunk_item *item);
// False for an idle CPU's thread, which does not wait for anything.
bool switch_log_add_nap(struct switch_log *log, const struct event *event,
			const struct origin *origin, bool is_in_histogram);

// Weighs the tallies' entries and totals by the naps' nanoseconds, and writes their moments.
// A nap without an end is taken out, and warned of.
void off_cpu_weigh(const struct run *run, struct tally *const *tallies, size_t count);
