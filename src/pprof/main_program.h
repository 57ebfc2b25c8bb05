// Which binary of a profile is the program. pprof takes the first mapping for that.
#pragma once

#include "profile/profile.h"

// Of the files that are no shared libraries by their names, the one in most samples. NULL if there
// is none. The locations must be in order.
const struct module *profile_main_program(const struct profile *profile);
