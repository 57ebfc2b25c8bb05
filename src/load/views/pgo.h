// The profile of one binary for a compiler or for BOLT, from all of the request's recordings.
#pragma once

#include "load/loader.h"
#include "output/pgo/pgo_export.h"

struct pgo_request {
	const char *binary; // NULL for the one that dominates the samples.
	struct pgo_target target;
};

// Appends the file. `summary` gets a line that says how much it covers, for g_free().
struct error *pgo_write(struct loader *loader, const struct pgo_request *request,
			struct buffer *out, char **summary);
