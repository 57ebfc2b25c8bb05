// What a shard says of itself, so that it meets only its own set.
#pragma once

#include "load/request.h"
#include "profile/sum/sum.h"

// Stands for a list in the shards that are cut from it.
uint64_t shard_whole_of_list(const GPtrArray *paths);

// What in the request shapes samples, as profile/sum/shard_options.h spells it; for g_free().
// These act on recordings only.
char *shard_reading_options(const struct request *request);
// These act on saved profiles too.
char *shard_narrowing_options(const struct request *request, const struct sum_options *sum);
