// Takes the kernel's run-time addresses out of a profile. Any one of them gives away the random
// base that protects the recorded machine until it boots again.
#pragma once

#include "profile/profile.h"

// Code of the kernel and of its modules gets offsets from their starts, which also are the same in
// every boot. Where no start is known, only the place within a named function is kept. Pointers
// among the fields of tracepoints are blanked. A second call changes nothing.
// Afterwards, functions and locations may be equal to others.
void profile_use_kernel_offsets(struct profile *profile);
