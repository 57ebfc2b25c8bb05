// Chooses the shortest tags that tell the functions of one name apart.
#pragma once

#include "base/arena.h"
#include "profile/profile.h"

void sort_by_module(struct profile_function **functions, size_t count);

// Renames the functions, which are sorted by module and whose declarations have been read,
// unless they are all one. The new names are in `names`.
void tag_namesakes(struct profile_function **functions, size_t count, struct arena *names);
