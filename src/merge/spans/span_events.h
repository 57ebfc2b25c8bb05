// The two events of a span, and what is known of how they go together.
// Threads: immutable. Ownership: it borrows from the recording.
#pragma once

#include "merge/spans/matcher.h"

// A thread can end a span on another CPU, begin the next one there, and come back to end that.
#define ONLY_SOME_CPUS                                                                             \
	"it has only some CPUs, and a thread may have gone on elsewhere; record without -C"

struct span_side {
	const struct event *event;
	const struct trace_field *key; // NULL if the two have none.
};

struct span_events {
	struct span_side enter, exit;
	enum span_nesting nesting;
};

// The names of the events, as in a filter of events.
struct span_names {
	const char *enter, *exit;
};

// That of the event which spans make in a profile. For g_free().
char *span_events_name(const struct span_events *events);
// Whether the spans of that name are those that are asked for.
bool span_names_fit(struct span_names names, const char *name);
// One spelling for the ways to name two tracepoints. For g_free().
char *span_names_spell(struct span_names names);

// The error says what the recording lacks.
struct error *span_events_find(const struct recording *recording, struct span_names names,
			       struct span_events *ret);
// For two that are at hand. The error says why they give no spans.
struct error *span_events_pair(const struct event *enter, const struct event *exit,
			       struct span_events *ret);

// A counter that another event reads has that event's samples.
static inline bool span_side_has(const struct span_side *side, const struct chunk_item *item)
{
	return item->event == side->event && item->layout == side->event;
}

uint64_t span_side_key(const struct span_side *side, const struct sample *sample);
// The event's integer field of that name, or NULL.
const struct trace_field *span_event_integer(const struct event *event, const char *name);
