// The pass that --stitch makes ahead of the main one, to see every thread's stacks.
#pragma once

#include "ingest/header/recording.h"
#include "unwind/stitch/stitches.h"

// No filter applies: a sample that the user leaves out still tells what its callers were.
// `*ret` is NULL if the recording has no stack copies.
struct error *stitch_pass_run(const struct recording *recording, struct symcache *cache,
			      struct stitches **ret);
