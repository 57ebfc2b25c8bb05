// Which fields an input has, for what must be said or decided before it would be read.
#pragma once

#include <stdbool.h>

// As in "in perf.data, sched:sched_waking has comm, pid", for g_free(). NULL if it has none, or if
// it could be read only once.
char *input_describe_fields(const char *path);
// Likewise false for such an input.
bool input_has_field(const char *path, const char *name);
