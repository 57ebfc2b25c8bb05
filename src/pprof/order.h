// The canonical order of a sum's content, which is the order of the file.
#pragma once

#include "base/threads/pool.h"
#include "profile/profile.h"

// Drops the locations and details that no entry uses, and sorts those that stay, and the entries.
void profile_put_in_order(struct profile *profile, struct pool *pool);
