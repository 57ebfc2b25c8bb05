// Attaches names to a profile: once for each distinct address, however often it was sampled.
#pragma once

#include "profile/profile.h"
#include "symcache/symcache.h"

// Makes the locations and functions for the ids of `cache`'s sites that the profile uses.
void symbolize(struct pool *pool, struct symcache *cache, struct profile *profile);
