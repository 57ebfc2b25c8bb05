// The time field of `script`. A time that counts from an earlier line is not known to the worker
// that prints the line, so it leaves a blank, which is filled in on the way out.
// Threads: each worker has its own clock. One at a time writes.
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/vector.h"

enum time_base {
	TIME_AS_RECORDED,
	TIME_SINCE_FIRST,
	TIME_SINCE_PREVIOUS
};

struct time_style {
	enum time_base base;
	bool nanoseconds;
};

struct time_blank {
	uint64_t offset, time;
} __attribute__((packed, may_alias));

// A zeroed one is ready; g_free(blanks.items) frees it.
struct script_clock {
	VECTOR(struct time_blank) blanks;
	// The text of the last time up to its milliseconds, which the next lines mostly share.
	uint64_t millisecond;
	uint8_t text[24], length;
	// Likewise for the time of day, up to its seconds.
	uint64_t second;
	char date[32];
};

void script_clock_print(struct time_style style, uint64_t time, struct script_clock *clock,
			struct buffer *out);
// `time` counts from 1970.
void script_clock_print_date(struct time_style style, uint64_t time, struct script_clock *clock,
			     struct buffer *out);
// Ends a chunk's output, and forgets its blanks.
void script_clock_seal(struct script_clock *clock, struct buffer *out);

typedef struct error *text_writer(void *context, const uint8_t *text, size_t size);

// `*zero` is the time that counts as 0, or 0 until a line has had a time.
struct error *script_clock_write(struct time_style style, uint64_t *zero,
				 const struct buffer *sealed, text_writer *write, void *context);
