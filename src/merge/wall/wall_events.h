// The events that wall-clock time is made from.
// Threads: immutable. Ownership: it borrows from the recording.
#pragma once

#include "ingest/format/sched_payload.h"
#include "ingest/header/recording.h"

// Of each kind the first, as a second would count everything again.
struct wall_events {
	const struct event *clock; // Its samples tell what a running thread does.
	const struct event *switches, *wakings;
	struct sched_layout switch_layout, waking_layout;
};

// The error says what the recording lacks, and how to record it.
struct error *wall_events_find(const struct recording *recording, struct wall_events *ret);
