// The value of --time, in perf's forms: "1.5,2.25 7," in seconds, or "10%/2,50%-75%" in shares of
// the recording.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/range_set.h"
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
// `span` is that of the recording's samples.
struct range_set time_ranges_resolve(const GArray *ranges, struct time_range span);
