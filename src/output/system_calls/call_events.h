// Which events of a recording are the ends of system calls, and what the calls are named.
// Threads: immutable. Ownership: it borrows from the recording.
#pragma once

#include "merge/spans/span_events.h"

struct call_event {
	struct span_side side; // Its event is NULL if this one is no end of a call.
	bool is_exit;
	const struct trace_field *result; // Of an exit.
	const char *name;		  // NULL if its samples give the call's number.
};

// Gives one for each event, for g_free(). The error says what to record.
struct error *call_events_find(const struct recording *recording, struct call_event **ret);

// EM_NONE unless it is known whose numbers the task uses.
uint16_t call_machine_of(const struct recording *recording, const struct task_view *task);
