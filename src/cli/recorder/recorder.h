// Runs `perf record` with its records going into a pipe, and the user's command under it.
// perf is out of the terminal's reach: only we end it. A thread, the *minder*, releases the command
// once perf is ready, has perf empty its buffers every few milliseconds, and stops it when the
// command or the time is over. Threads: the main one starts it, as perf is told to end when that
// thread does. Any may stop it.
#pragma once

#include <stdatomic.h>

#include "base/run/time_ranges.h"
#include "cli/recorder/recorder_request.h"

struct recorder {
	int records; // The pipe. Until recorder_finish(), the caller reads it.
	// The line that would have recorded the same without us.
	char **command_line;
	// The minder's until recorder_finish(). Then the caller waits for the command, or ends it.
	struct workload workload;
	bool ran_out_of_time;
	bool had_to_kill; // perf did not heed the signal to stop.

	pid_t pid;
	int messages;	  // A file with perf's own standard error.
	int pings, pongs; // Pipes to perf's --control and back, or -1.
	int64_t duration;
	GThread *minder;
	// By CLOCK_MONOTONIC, in nanoseconds: perf's events were on from the first to the second.
	// Each is written once, by the minder or by whoever stops perf, and is 0 while unknown.
	atomic_uint_least64_t ready_ns, stopped_ns;
	atomic_bool has_sent_header, is_stopping;
	atomic_bool is_finishing; // The minder ends on it; joining publishes what that wrote.
};

// Returns once perf has begun to write. Its errors say what to do.
struct error *recorder_start(const struct recorder_request *request, struct recorder *ret);
// Call it once the header of the records has been read. perf's events are on by then, which a perf
// that is too busy to answer a ping cannot tell us.
void recorder_note_header(struct recorder *recorder);
// Has perf write what it holds, and close the pipe. One that hangs instead is killed. Safe in a
// signal handler.
void recorder_stop(struct recorder *recorder);
// When perf surely recorded, by its clock; both are 0 if unknown. For after the end of its records.
struct time_range recorder_watched_time(const struct recorder *recorder);
// Stops perf, drops what it still writes, and kills it if it lingers. Takes `err`, which is that of
// reading the records, and returns it unless perf's own failure was the cause.
struct error *recorder_finish(struct recorder *recorder, struct error *err);
