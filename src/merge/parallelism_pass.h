// Counts the running threads from a recording's switch records, in a pass ahead of the main one.
#pragma once

#include "dimension/parallelism.h"
#include "ingest/header/recording.h"

// The result lives in the arena. Fails if there are no switch records, or on a pipe.
struct error *parallelism_pass_run(const struct recording *recording, struct arena *arena,
				   struct parallelism *ret);
