// Which items of a profile's tables its entries use. Filters and narrower views leave many unused.
#pragma once

#include <stdatomic.h>

#include "base/threads/pool.h"
#include "profile/profile.h"

// By index. Any task may set one; the pool's join publishes them.
struct profile_usage {
	atomic_bool *locations, *texts, *label_sets;
};

// For a view with `needs`, which decide whether callers count.
struct profile_usage profile_usage_find(struct pool *pool, const struct profile *profile,
					unsigned needs);
void profile_usage_deinit(struct profile_usage *usage);
