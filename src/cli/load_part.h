// From one input, a recording or a saved profile, to its profile with the user's filters applied.
#pragma once

#include "cli/load.h"

// Takes only the share `shard` of the samples. The caller owns the part.
struct error *load_recording(struct session *session, const char *path,
			     const struct profile_request *request, struct shard shard,
			     struct profile_part *ret);

// Any thread may call this with `pool` NULL. The part borrows `path`.
struct error *load_saved(const struct session *session, const char *path,
			 const struct profile_request *request, struct pool *pool,
			 struct profile_part *ret);
