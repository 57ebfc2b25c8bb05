// libtraceevent's parser crashes on some damaged formats, so a child process tries them all first.
// Threads: one at a time, and while no other thread is in libtraceevent's parser.
#pragma once

#include <event-parse.h>

#include "ingest/format/event.h"

// Gives each format its verdict. `tep` stays as it is.
void format_trial_run(const struct event_list *events, struct tep_handle *tep);

// NULL if the format is not understood.
struct tep_event *format_parse(struct tep_handle *tep, const struct trace_format *format);
