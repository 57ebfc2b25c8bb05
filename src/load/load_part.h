// From one input, a recording or a saved profile, to its part, with the filter applied.
// Ownership: the caller owns the part, which the loader must outlive.
#pragma once

#include "load/loader.h"
#include "profile/sum/ledger.h"

// The same for a copy under any name.
uint64_t recording_fingerprint(const struct recording *recording);

// Whether the ledger has had it already, so that it is to be left out. Then it warns.
bool recording_is_repeat(const struct recording *recording, const char *path,
			 struct ledger *ledger);

// Takes only the share `shard` of the samples. `ledger` may be NULL. A repeat leaves `ret` alone.
struct error *load_recording(struct loader *loader, const char *path,
			     const struct view_needs *needs, struct shard shard,
			     struct ledger *ledger, struct profile_part *ret);
// The middle of that, for a view that opens its inputs itself. No frames are hidden yet.
struct error *load_open_recording(struct loader *loader, struct recording *recording,
				  const struct view_needs *needs, struct shard shard,
				  struct progress *progress, struct profile **ret);

// Any thread may call this with `pool` NULL. The part borrows `path`.
struct error *load_saved(const struct loader *loader, const char *path,
			 const struct view_needs *needs, struct pool *pool,
			 struct profile_part *ret);
