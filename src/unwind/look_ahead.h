// Walks the samples that come next in a chunk early, and hands the results out in their turn.
// Threads: one worker's.
#pragma once

#include "ingest/chunk.h"
#include "unwind/walk/early_walk.h"

// Borrows the cache, and `arches`, which go by the ABI of a sample's registers. For g_free().
struct look_ahead *look_ahead_create(struct site_cache *cache, const struct arch *const *arches,
				     struct early_limits limits);
// The item's walk, which has ended and holds until the next call; or NULL.
const struct early_walk *look_ahead_take(struct look_ahead *ahead, const struct chunk_item *item);
