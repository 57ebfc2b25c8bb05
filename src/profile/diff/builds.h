// Different builds of one function, as in the profile of a fleet halfway through an upgrade.
#pragma once

#include "profile/profile.h"

// For the result of a sum, once its namesakes are told apart. Where several modules go by one short
// name, functions that are one at SAME_FUNCTION become one, in each function that holds them.
// Locations keep their own modules and offsets.
void profile_join_builds(struct profile *profile);
