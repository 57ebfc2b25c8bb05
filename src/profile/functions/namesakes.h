// Different functions of one name in one binary, such as static functions and lambdas. Each gets a
// tag after its name, which tells it apart for every view and for the reader. The reverse is
// done for the tiers in which a JIT compiles one function: their names lose what marks the tier.
// Threads: for the pool's creator, before any view reads the profiles.
#pragma once

#include "base/threads/pool.h"
#include "profile/profile.h"

// Profiles that are to be compared are given together, the baseline first, so that a function has
// one name in all. Earlier tags are replaced. The first profile owns the new names.
// A name stays whole if one of its functions has an unknown declaration, as in an older saved
// profile: that one might be any of them.
void tell_namesakes_apart(struct pool *pool, struct profile *const *profiles, size_t count);

// Reads all the declarations, for a profile that is to outlast its binaries.
void profile_read_declarations(struct pool *pool, struct profile *profile);
