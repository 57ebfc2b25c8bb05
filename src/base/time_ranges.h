// The value of --time, in perf's forms: "1.5,2.25 7," in seconds, or "10%/2,50%-75%" in shares of
// the recording.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

// In nanoseconds, both ends included.
struct time_range {
	uint64_t first, last;
};

struct typed_time_range {
	bool is_share;
	struct time_range range;
	double from, to; // From 0 to 1.
};

// Appends to an array of struct typed_time_range.
struct error *time_ranges_parse(const char *text, GArray *ranges);
bool time_ranges_have_shares(const GArray *ranges);
// Gives an array of struct time_range. `span` is that of the recording's samples.
GArray *time_ranges_resolve(const GArray *ranges, struct time_range span);

static inline bool time_ranges_hold(const GArray *resolved, uint64_t time)
{
	for (unsigned i = 0; i < resolved->len; i++) {
		struct time_range range = g_array_index(resolved, struct time_range, i);
		if (time >= range.first && time <= range.last)
			return true;
	}
	return false;
}
