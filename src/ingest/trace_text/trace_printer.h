// A tracepoint's print format, compiled to a list of steps: a literal, and then one value. The text
// is that of libtraceevent, which parses the format for us, but would walk its tree, compare
// strings and call printf for every sample, and trusts what it finds there.
// Threads: a printer is immutable.
#pragma once

#include "base/buffer.h"
#include "ingest/format/trace_fields.h"

struct tep_event;
struct trace_printer;

// Names the kernel function at `address` and gives its `start`; else NULL.
struct function_namer {
	const char *(*name)(void *context, uint64_t address, uint64_t *start);
	void *context;
};

// The constant strings that fields may point to, by their address, from tracefs's printk_formats.
GHashTable *kernel_strings_parse(struct bytes text);

// The printer lives as long as the arena, and does not borrow `event`. Where the print format
// makes no sense, it shows the fields as " name=value". NULL if `event` has other fields.
const struct trace_printer *trace_printer_compile(struct tep_event *event,
						  const struct trace_fields *fields,
						  GHashTable *kernel_strings, struct arena *arena);

// Appends users' text, unescaped and without any NUL. Without a `namer`, functions are shown as
// addresses. False, with nothing appended, if a field lies outside `raw`.
bool trace_printer_print(const struct trace_printer *printer, struct bytes raw,
			 const struct function_namer *namer, struct buffer *out);
// The same for one field. If it `is_raw`, that is the conversion which gets it as it is, and else
// what follows its "name=". False too if there is none, or if other fields have a say in it.
bool trace_printer_print_field(const struct trace_printer *printer, struct bytes raw,
			       const struct trace_field *field, bool is_raw,
			       const struct function_namer *namer, struct buffer *out);
