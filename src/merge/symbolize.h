// Attaches names to a profile: once for each distinct address, however often it was sampled.
#pragma once

#include "profile/profile.h"
#include "symcache/symcache.h"

// Makes the locations and functions for the ids of `cache`'s sites that the profile uses.
// A cache reads a perf map once, so while programs still add to theirs, a new `map_cache` can name
// that code instead. It may be NULL.
void symbolize(struct pool *pool, struct symcache *cache, struct symcache *map_cache,
	       struct profile *profile);
