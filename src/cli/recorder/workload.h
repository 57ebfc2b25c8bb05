// The user's command, started and held just before its exec, so that perf can attach to it.
// If perf ran it, it would get another PATH, perf's standard error for its output, and a SIGTERM on
// top of each Ctrl-C; and its exit status would be lost.
// Threads: the main one starts it, as it is told to end when that thread does. One may release it.
#pragma once

#include <sys/types.h>

#include "base/error.h"

enum workload_streams {
	STREAMS_SHARED,
	STREAMS_OFF_TERMINAL,	 // We need the terminal: it gets /dev/null in place of that.
	STREAMS_OUTPUT_TO_ERROR, // We need standard output.
};

// Zeroed, it stands for no command, and these functions do nothing.
struct workload {
	pid_t pid; // Stays ours until workload_wait().
	int gate;  // -1 once it is released.
};

// `environment` is NULL for ours.
struct error *workload_start(const char *const *words, const char *const *environment,
			     enum workload_streams streams, struct workload *ret);
void workload_release(struct workload *workload);
// Safe in a signal handler.
void workload_signal(const struct workload *workload, int number);
// Returns its status, as from wait(). One that was never released ends without having run.
int workload_wait(struct workload *workload);

// Call it before any file is opened. One that took the number of a closed standard stream would get
// our messages, or perf's. The command still finds the stream closed.
void reserve_standard_streams(void);
// For any child of ours. It is not reaped.
bool child_has_ended(pid_t pid);
// For a child between fork and exec: has it sent SIGTERM when we end, and undoes what we ignore.
void child_prepare(pid_t parent);
