// Decides what is counted in a recording, from what the request and the view ask for.
#pragma once

#include "merge/aggregate.h"
#include "merge/observation_kind.h"

// Fills in what depends on the recording. Names that it makes live in the arena.
struct error *aggregate_options_settle(struct aggregate_options *options,
				       const struct recording *recording, struct arena *arena);
// For options that are settled.
const struct observation_kind *observation_kind_for(const struct aggregate_options *options);
