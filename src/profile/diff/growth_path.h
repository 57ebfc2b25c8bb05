// Finds the deepest call path that explains a growth: one that has at least two thirds of it.
// A path is followed from its innermost function outwards, so it does not matter where stacks start
// or whether they are whole.
#pragma once

#include "profile/diff/costs.h"

// Sets the `path` of each of `slower`, which belong to `costs`. A row's ends in its own function,
// so it gets one only if it has a name. Runs without stacks give none.
void find_growth_paths(struct costs *costs, struct cost *const *slower, unsigned count);
