// Shows the fields of a tracepoint's sample as text. Each format is compiled at its first use.
// Threads: each worker has a formatter of its own. One costs next to nothing until it is used.
#pragma once

#include "ingest/format/sample.h"
#include "ingest/header/recording.h"
#include "ingest/trace_text/trace_printer.h"

struct tracepoint_formatter;

struct tracepoint_formatter *tracepoint_formatter_create(const struct recording *recording,
							 struct function_namer namer);
void tracepoint_formatter_destroy(struct tracepoint_formatter *formatter);

// Appends users' text, unescaped, as in "prev_comm=sh prev_pid=7 ...". False, with nothing
// appended, if the event is no tracepoint, or the recording lacks its format or `raw` its fields.
bool tracepoint_append(struct tracepoint_formatter *formatter, const struct event *event,
		       struct bytes raw, struct buffer *out);
// One of its fields, as with trace_printer_print_field(). What has no "name=" is shown raw.
bool tracepoint_append_field(struct tracepoint_formatter *formatter, const struct event *event,
			     struct bytes raw, const struct trace_field *field, bool is_raw,
			     struct buffer *out);
