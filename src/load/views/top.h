// The view of `top`: a recording without an end, as a profile of recent time, again and again.
#pragma once

#include "load/loader.h"

struct top_request {
	int records; // A pipe from a perf that holds no record back for long. It stays open.
	struct view_needs needs; // With a follower.
	// In microseconds: between two profiles, and what each covers. A window of 0 is all the
	// time.
	int64_t interval, window;
	void (*on_start)(void *context); // Called once the header has been read.
	void *context;
};

// The follower gets an empty profile at once, and a last one when the pipe has ended. Memory
// follows what is running, not what has run.
struct error *top_run(struct loader *loader, const struct top_request *request);
