// The pass that finds out what perf maps do not tell: for which samples that of a JVM cannot be
// believed (freed_code.h), and where a function has no frame (frame_habits.h, skipped_callers.h).
// Only the main pass can tell that there is such code, so this runs amid that one. Threads: any. It
// has a pool and caches of its own.
#pragma once

#include "ingest/header/recording.h"
#include "symcache/common/options.h"

// It runs at the first question to the recording's `map_checks`. Borrows `options`.
void perf_map_pass_offer(struct recording *recording, const struct symcache_options *options);
