// libtraceevent crashes on some damaged formats, and where one divides by a field that is 0. So a
// child process tries them all first.
// Threads: one at a time, and while no other thread is in libtraceevent's parser.
#pragma once

#include <event-parse.h>

#include "ingest/format/event.h"

// libtraceevent trusts a sample: a field, or the 16-bit offset and length in it, can point beyond
// the end. So it is shown a copy, followed by more zeros than these can reach.
#define PADDED_SAMPLE_SIZE (4 * (size_t)UINT16_MAX)

// Gives each format its verdict. `tep` stays as it is.
void format_trial_run(const struct event_list *events, struct tep_handle *tep);

// NULL if the format is not understood, or has fields beyond the padding.
struct tep_event *format_parse(struct tep_handle *tep, const struct trace_format *format);
