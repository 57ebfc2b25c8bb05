// How perf is to take stacks if the user does not say.
#pragma once

#include "cli/recorder/recorder_request.h"

// Go's runtime does much of its work on a stack of its own, out of which only frame pointers lead.
// perf records either those or stack copies. So this is true if all that will be sampled is Go.
bool call_graph_prefers_frame_pointers(const struct recorder_request *request);
