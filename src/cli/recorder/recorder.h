// Runs the `perf record` on PATH, with its records going into a pipe.
// Threads: the main one starts it, as perf is told to end when that thread does. Any may stop it.
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct recorder_request {
	// What is watched: the command, unless one of the others is set. Lists are as perf takes
	// them.
	const char *const *command; // NULL-ended; may be empty. The recording ends with it.
	const char *pids, *tids, *cpus;
	bool all_cpus;

	const char *const *events;     // NULL-ended; NULL for perf's default.
	uint32_t frequency;	       // 0 for ours.
	const char *const *more_words; // For perf, after our own. NULL-ended, or NULL.
	// For one who needs the terminal: the command gets /dev/null in place of it.
	bool keeps_command_off_terminal;
};

struct recorder {
	pid_t pid;
	int records;  // The pipe. Until recorder_finish(), the caller reads it.
	int messages; // A file with perf's own standard error.
};

// Returns once perf has begun to write. Its errors say what to do.
struct error *recorder_start(const struct recorder_request *request, struct recorder *ret);
// Has perf write what it holds, end the command, and close the pipe. Safe in a signal handler.
void recorder_stop(const struct recorder *recorder);
// Waits for perf, drops what it still writes, and kills it if it lingers.
// `*status` is the command's, as a shell gives it. perf's own failure is an error.
struct error *recorder_finish(struct recorder *recorder, int *status);
