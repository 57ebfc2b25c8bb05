// --max-stack for stacks that are in a profile already: saved ones, and those of waits, which count
// their frames only once the scheduler's are gone.
// Threads: any, each for its own entries.
#pragma once

#include "profile/profile.h"

// Puts `count` locations in the place of the frames from `first` up to `end`. There must be room.
void entry_replace_frames(struct profile_entry *entry, uint32_t first, uint32_t end,
			  const uint32_t *locations, uint32_t count);

// Cuts as the unwinder would have. A waker's stack has a limit of its own, and markers are no
// frames. `gap` is the location that stands for missing callers.
void entry_limit_depth(const struct profile *profile, struct profile_entry *entry, uint32_t limit,
		       uint32_t gap);
