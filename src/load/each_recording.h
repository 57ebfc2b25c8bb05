// For a view that makes no profile, but goes through the request's recordings itself. The inputs
// are vetted, excused and checked for repeats as those of a sum are.
#pragma once

#include "load/loader.h"

struct recording_visitor {
	void *context;
	// `progress` may be NULL.
	struct error *(*add)(void *context, struct recording *recording, struct progress *progress);
	// Optional. After each input, an error that is not that input's fault.
	struct error *(*check)(void *context);
};

struct error *load_each_recording(struct loader *loader, const struct recording_visitor *visitor);
