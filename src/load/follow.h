// Reads a recording for a follower, which gets the profile so far about once a second.
#pragma once

#include "load/loader.h"
#include "merge/aggregate.h"

// As aggregate_recording(). One that is read quickly gives no interim.
struct error *follow_recording(struct loader *loader, struct recording *recording,
			       const struct view_needs *needs,
			       const struct aggregate_options *options, struct profile **ret);
