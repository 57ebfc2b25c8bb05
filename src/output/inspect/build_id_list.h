// `buildid-list`: the binaries of a recording, with their build ids.
#pragma once

#include "workers/pipeline.h"
#include "workers/selector.h"

// Lists those of the BUILD_ID section, in its order, but for ids that are not of the file that ran.
// With `only_hits`, or if there is no such section: those that a sample or its stack falls into, by
// path. `progress` may be NULL.
struct error *build_id_list(struct recording *recording, struct symcache *cache,
			    const struct selection_options *options, bool only_hits,
			    struct progress *progress, struct buffer *out);
