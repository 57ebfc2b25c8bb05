// From the inputs to the bytes of a saved profile.
#pragma once

#include "load/load.h"

struct save_request {
	const char *const *inputs; // As in struct request.
	enum shard_rule shards;
	// A dimension that is kept must be in every input. The usual
	// ones are saved if they are, unless they are dropped.
	struct dimension_list kept, dropped;
	const char *output_name; // For messages.
};

struct error *save_profile(struct loader *loader, const struct save_request *request,
			   struct buffer *out);
