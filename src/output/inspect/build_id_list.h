// `buildid-list`: the binaries of a recording, with their build ids.
#pragma once

#include "workers/pipeline.h"
#include "workers/sieve.h"

// Those of the BUILD_ID section, in its order.
void build_id_list_recorded(const struct recording *recording, struct buffer *out);
// Those that a sample or its stack falls into, by path. `progress` may be NULL.
struct error *build_id_list_hit(struct recording *recording, struct symcache *cache,
				const struct selection_options *options, struct progress *progress,
				struct buffer *out);
