// Shows the fields of a tracepoint's sample as text, through libtraceevent.
// Threads: each worker has a formatter of its own. One costs next to nothing until it is used.
#pragma once

#include "ingest/format/sample.h"
#include "ingest/header/recording.h"

struct tracepoint_formatter;

// Names the kernel function at `address` and gives its `start`, for formats that ask; else NULL.
// The name must outlive the formatter.
typedef const char *kernel_function_namer(void *context, uint64_t address, uint64_t *start);

// Without a `namer`, functions are shown as addresses.
struct tracepoint_formatter *tracepoint_formatter_create(const struct recording *recording,
							 kernel_function_namer *namer,
							 void *context);
void tracepoint_formatter_destroy(struct tracepoint_formatter *formatter);

// As in "prev_comm=sh prev_pid=7 ...". It is users' text, unescaped, and holds until the next call.
// NULL if the event is no tracepoint, or the recording lacks its format or the sample's fields.
const char *tracepoint_format(struct tracepoint_formatter *formatter, const struct event *event,
			      const struct sample *sample);
