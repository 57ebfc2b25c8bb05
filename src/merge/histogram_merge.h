// Joins the workers' histograms. Equal entries have equal hashes, so each range of hashes is merged
// by a task of its own.
#pragma once

#include "base/threads/pool.h"
#include "merge/histogram.h"

// Gives the profile its entries, without those that have no samples, and its moments if it needs
// them. It takes over the entries' memory.
void histograms_merge(struct pool *pool, struct histogram *const *histograms, size_t count,
		      struct profile *profile);
