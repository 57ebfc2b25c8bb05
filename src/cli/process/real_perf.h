// Finds perf itself, where fastreport may be installed under its name too.
#pragma once

#include "base/error.h"

// The path of the first `perf` on PATH that is not fastreport, after the stand-in if there is one,
// for g_free(). The error says how to install one.
struct error *real_perf_find(char **ret);
