// Names for the events of recordings that store none.
#pragma once

#include <linux/perf_event.h>

// As `perf record -e` would take it, such as "cycles:upp". For g_free().
char *event_name_from_attr(const struct perf_event_attr *attr);
