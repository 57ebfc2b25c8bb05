// The command line of `perf record` for a request.
#pragma once

#include "cli/recorder/recorder_request.h"

// What has to be found out by trial.
struct perf_abilities {
	uint32_t buffer_pages;
	bool has_build_ids;	// In the records of mappings; from Linux 5.12 on.
	bool takes_pings;	// The same.
	bool is_denied_kernel;	// Then new kernels refuse events that ask for its frames.
	bool omits_our_threads; // The words then need own_threads_fill_in().
};

// Up to the options that name the command, or say how we talk to perf. For the caller to end.
GStrvBuilder *perf_words(const char *perf, const struct recorder_request *request,
			 struct perf_abilities abilities);
// Whether the user's words for perf have that option, as in 'c' and "--count". `letter` may be 0.
bool perf_words_have(const char *const *words, char letter, const char *name);
