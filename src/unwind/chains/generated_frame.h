// Whether generated code has set the frame pointer at a site. It seldom has an unwind table, so a
// jitdump's instructions tell; with only a perf map, the habits of its compiler.
// Threads: the worker that owns the cache.
#pragma once

#include "ingest/header/map_checks.h"
#include "unwind/sites/site_cache.h"

// False if nothing says so. Looks nothing up that would move a cached site.
bool generated_code_is_frameless(struct site_cache *cache, const struct site *site);
// Whether the site's function gives up its frame by itself.
bool code_has_epilogue(struct symcache *cache, const struct site *site);
// For a site that is not known to be frameless: what its compiler and the other chains of the
// recording say.
enum frame_state generated_frame_check(struct symcache *cache, struct map_checks *checks,
				       const struct site *site);
