// Tracepoints in a made-up recording:
//
//	int tick = given_tracepoint(.name = "clock:tick",
//				    .fields = FIELD("int number", 8, 4, 1),
//				    .print = "\"number=%d\", REC->number");
//	given_sample(.time = 1, TRACE_DATA(tick, int32_t, 42));
#pragma once

#include "support/given.h"

// A line of a format. The common fields take the first 8 bytes.
#define FIELD(declaration, offset, size, is_signed)                                                \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"

struct given_tracepoint {
	const char *name; // "system:event".
	const char *fields;
	const char *print;	     // What follows "print fmt: ". Default: an empty text.
	uint64_t sample_type;	     // Default: FLAT_SAMPLE_TYPE. PERF_SAMPLE_RAW is added.
	struct perf_event_attr attr; // Any other field.
};
// Returns the event's index.
#define given_tracepoint(...) add_tracepoint(&(struct given_tracepoint){ __VA_ARGS__ })
int add_tracepoint(const struct given_tracepoint *given);

// The common fields of that event, with DEFAULT_PID, and then `size` bytes.
const void *trace_data_of(int event, const void *fields, size_t size);

// The members `event`, `raw` and `raw_size` of a sample whose own fields are a value of `type`.
#define TRACE_DATA(index, type, ...)                                                               \
	.event = (index), .raw = trace_data_of(index, &(type){ __VA_ARGS__ }, sizeof(type)),       \
	.raw_size = 8 + sizeof(type)
