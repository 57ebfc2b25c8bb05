// The one spelling of each kind of a filter's value. Each result is for g_free().
// Threads: any.
#pragma once

#include "base/run/time_ranges.h"

// `numbers` holds each plus 1.
char *spell_numbers(const struct range_set *numbers);
// Of struct typed_time_range.
char *spell_times(const GArray *times);
