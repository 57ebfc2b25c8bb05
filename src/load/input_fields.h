// Which fields an input has, for an error that comes before it would be read.
#pragma once

// As in "in perf.data, sched:sched_waking has comm, pid", for g_free(). NULL if it has none, or if
// it could be read only once.
char *input_describe_fields(const char *path);
