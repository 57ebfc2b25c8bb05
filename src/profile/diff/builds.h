// Different builds of one function, as in the profile of a fleet halfway through an upgrade.
#pragma once

#include "profile/profile.h"

// For the result of a sum. Where several modules go by one short name, all frames of equally named
// functions in them get the same function. Locations keep their own modules and offsets.
void profile_join_builds(struct profile *profile);
