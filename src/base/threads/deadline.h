// A deadline is a time of g_get_monotonic_time(), in microseconds.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define NO_DEADLINE 0

static inline bool deadline_has_passed(int64_t deadline)
{
	return deadline != NO_DEADLINE && g_get_monotonic_time() >= deadline;
}

static inline int64_t deadline_earlier(int64_t a, int64_t b)
{
	return a == NO_DEADLINE || b == NO_DEADLINE ? MAX(a, b) : MIN(a, b);
}

// For poll(), where -1 is no limit. Rounded up, so that the deadline has passed by then.
static inline int deadline_milliseconds_left(int64_t deadline)
{
	if (deadline == NO_DEADLINE)
		return -1;
	return (int)CLAMP((deadline - g_get_monotonic_time() + 999) / 1000, 0, INT_MAX);
}
