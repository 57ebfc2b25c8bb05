// The view of `record`: the output of a running perf, as a small file with whole stacks.
#pragma once

#include "load/loader.h"
#include "output/inject/live_conversion.h"

struct record_request {
	int records; // A pipe from a perf that holds no record back for long. It stays open.
	const char *const *command_line; // For the header, in place of perf's own. NULL-ended.
	struct destination to;
	bool is_pipe; // Else it is an empty, regular file.
	bool caches_binaries;
	bool awaits_maps; // See struct live_conversion_options.
	// Called once the output is a recording. From then on it stays one, whatever happens.
	struct error *(*on_start)(void *context);
	// Asked after the last record. By CLOCK_MONOTONIC; each end is 0 if unknown.
	struct time_range (*watched_time)(void *context);
	void *context;
};

struct record_summary {
	struct conversion_counts counts;
	uint64_t lost_samples;
};

// Returns when the pipe has ended, and the build-id cache is written.
struct error *record_run(struct loader *loader, const struct record_request *request,
			 struct record_summary *ret);
// Writes such a recording anew into an empty, regular file, without the stack copies that can be
// unwound by now.
struct error *record_complete(struct loader *loader, const char *path, struct destination to,
			      struct conversion_counts *ret);
