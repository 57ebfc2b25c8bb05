// Takes kernel pointers out of the labels that may hold them. Those are mostly text, in which only
// its digits give a pointer away.
#pragma once

#include "profile/profile.h"

// Call it while the profile's code still has the kernel's addresses, which show their width.
void profile_blank_pointers(struct profile *profile);
