// Whether generated code has set the frame pointer at a site. It seldom has an unwind table, so a
// jitdump's instructions tell; with only a perf map, the habits of its compiler.
// Threads: the worker that owns the cache.
#pragma once

#include "unwind/sites/site_cache.h"

// False if nothing says so. Looks nothing up that would move a cached site.
bool generated_code_is_frameless(struct site_cache *cache, const struct site *site);
// Whether the site's function gives up its frame by itself.
bool code_has_epilogue(struct symcache *cache, const struct site *site);
// For a sampled site in a function of a perf map, which does not tell where that gives up its
// frame.
bool generated_code_may_be_epilogue(struct site_cache *cache, const struct site *site);
