// The linker sends the unwinder's calls of walk_fast() and look_ahead_take() here, where they can
// be turned down.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

// Written only while no unwinder runs.
extern bool fast_walks_are_refused;
extern atomic_size_t refused_fast_walks, early_walks_taken;
