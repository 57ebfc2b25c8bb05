// From one input, a recording or a saved profile, to its part, with the filter applied.
// Ownership: the caller owns the part, which the loader must outlive.
#pragma once

#include "load/loader.h"

// The same for a copy under any name.
uint64_t recording_fingerprint(const struct recording *recording);

// Takes only the share `shard` of the samples.
struct error *load_recording(struct loader *loader, const char *path,
			     const struct view_needs *needs, struct shard shard,
			     struct profile_part *ret);
// The middle of that, for a view that opens its inputs itself. No frames are hidden yet.
struct error *load_open_recording(struct loader *loader, struct recording *recording,
				  const struct view_needs *needs, struct shard shard,
				  struct progress *progress, struct profile **ret);

// Any thread may call this with `pool` NULL. The part borrows `path`.
struct error *load_saved(const struct loader *loader, const char *path,
			 const struct view_needs *needs, struct pool *pool,
			 struct profile_part *ret);
