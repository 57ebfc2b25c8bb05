// Completes a cut stack from the other samples of its thread that pass through its last frame at
// the same stack address, provided that they all agree on what lies beyond.
// Threads: immutable once made.
#pragma once

#include "unwind/sites/frames.h"
#include "unwind/stitch/seen_frames.h"

struct stitches;

// Takes the array and its `count` members. The result does not depend on how the samples were
// shared out among them.
struct stitches *stitches_create(struct pool *pool, struct seen_frames **seen_frames, size_t count);
void stitches_destroy(struct stitches *stitches);

// Appends the callers of the last frame, up to a depth of `limit`. False, with `frames` as they
// were, unless they lead to the thread's first frame.
bool stitches_complete(const struct stitches *stitches, const struct origin *origin, uint32_t limit,
		       struct frames *frames);
