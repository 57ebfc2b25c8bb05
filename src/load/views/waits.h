// The largest waits, who ended them, and what held those up.
#pragma once

#include "base/buffer.h"
#include "load/load.h"

struct waits_request {
	size_t limit; // Of each list.
	bool is_json;
};

struct error *waits_describe(struct loader *loader, const struct waits_request *request,
			     struct buffer *out);
