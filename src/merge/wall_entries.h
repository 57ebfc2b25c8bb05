// From the log of steps to the entries of a profile.
// Threads: the pool's creator, while the pipeline stands.
#pragma once

#include "merge/tally.h"
#include "merge/wall/step_log.h"

static inline bool wall_names_wakers(const struct aggregate_options *options)
{
	return options->needs & (NEEDS_WAKERS | NEEDS_WAKER_STACKS);
}

// The profile's entries are the `places`, and stretches take their place. `log` is flushed.
// `last_time` is that of the recording's last record.
void wall_entries_make(const struct tally_plan *plan, const struct step_log *log,
		       const struct profile_entry *const *places, uint64_t last_time,
		       struct profile *profile);
