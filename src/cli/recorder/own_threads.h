// Filters that keep the recorder's own scheduling out of a recording of whole CPUs. Each such event
// has a stack to pass through the pipe, which makes more of them.
#pragma once

#include <sys/types.h>

// Both for g_free(); NULL in a namespace of pids, as tracepoints go by the host's.
// They know the threads that we have now. Those that come later are seldom at work.
// Every switch to or from a thread of somebody else stays, and every waking of one.
char *own_threads_switch_filter(void);
char *own_threads_waking_filter(void);

// For perf's process between fork and exec: puts its id into the filters among the words.
void own_threads_fill_in(char **words, pid_t perf);
