// Where calls leave their return address in a register, a function that has no frame of its own
// hides its caller from the chain of frame pointers. `perf record -g` samples that register too.
#pragma once

#include "unwind/walk/walk.h"

// Puts the caller into the recorded chain in `frames`, if it is missing there.
void leaf_caller_insert(const struct walk *walk, struct frames *frames);
