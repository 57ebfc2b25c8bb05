// What perf is to record.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cli/recorder/workload.h"

// All lists of words are NULL-ended.
struct recorder_request {
	// What is watched: the command, unless one of the others is set. Lists are as perf takes
	// them.
	const char *const *command; // May be empty. The recording ends with it.
	const char *pids, *tids, *cpus;
	bool all_cpus;
	int64_t duration; // In microseconds; 0 for no limit.

	const char *const *events;     // NULL for perf's default.
	uint32_t frequency;	       // 0 for ours.
	const char *call_graph;	       // As perf takes it; NULL for the largest stack copies.
	bool watches_waits;	       // Adds what tells where threads waited, and for whom.
	const char *const *more_words; // For perf, after our own. May be NULL.

	const char *const *environment; // The command's, from jit_settings.h; NULL for ours.
	enum workload_streams streams;
};

static inline bool recorder_request_is_cpu_wide(const struct recorder_request *request)
{
	return (request->all_cpus || request->cpus) && !request->pids && !request->tids;
}

static inline bool recorder_request_watches_command(const struct recorder_request *request)
{
	return !request->pids && !request->tids && !request->cpus && !request->all_cpus;
}

static inline bool recorder_request_has_target(const struct recorder_request *request)
{
	return request->command[0] || !recorder_request_watches_command(request);
}
