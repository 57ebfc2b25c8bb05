// The events that wall-clock time and off-CPU time are made from.
// Threads: immutable. Ownership: it borrows from the recording.
#pragma once

#include "ingest/format/sched_payload.h"
#include "ingest/header/recording.h"

// Of each kind the first, as a second would count everything again.
struct wall_events {
	const struct event *clock; // Its samples tell what a running thread does.
	const struct event *switches, *wakings;
	const struct event *shown; // That of the profile.
	struct sched_layout switch_layout, waking_layout;
	bool lacks_cpus; // A thread that has left a CPU may go on unseen.
};

// The error says what the recording lacks, and how to record it.
struct error *wall_events_find(const struct recording *recording, struct wall_events *ret);
// This needs only `switches`, which may be the software event, without a layout. Of a recording of
// `perf record --off-cpu`, whose samples need no weighing, it finds only `shown`.
struct error *off_cpu_events_find(const struct recording *recording, struct wall_events *ret);
