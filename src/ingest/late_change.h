// What a change that comes after later samples have gone out means for those.
// Threads: that of the timeline.
#pragma once

#include "ingest/timeline/timeline.h"

enum change_effect {
	CHANGE_RESTATES, // The timeline has it already.
	CHANGE_ADDS,	 // They lack a name.
	CHANGE_REPLACES, // They may have a wrong one.
};

// The timeline has all other changes up to `now`.
enum change_effect late_change_effect(struct timeline *timeline, struct change change,
				      uint64_t now);
