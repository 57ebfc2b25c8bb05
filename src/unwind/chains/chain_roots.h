// The kernel does not say why a chain of frame pointers ends, so its last frame must: only a few
// functions start threads.
// Threads: each worker has its own struct chain_roots.
#pragma once

#include "base/vector.h"
#include "symcache/symcache.h"

// `name` is that of the site's symbol, or NULL.
bool site_may_end_chain(struct symcache *cache, const struct site *site, const char *name);

enum root_answer {
	ROOT_UNEXAMINED,
	ROOT_POSSIBLE,
	ROOT_IMPOSSIBLE,
};

// A zeroed one is empty. The vector is for g_free().
struct chain_roots {
	VECTOR(uint8_t) answers; // By site id.
};

enum root_answer chain_roots_examine(struct symcache *cache, const struct site *site);

// The same as site_may_end_chain(), once for each site.
static inline bool chain_roots_include(struct chain_roots *roots, struct symcache *cache,
				       const struct site *site, uint32_t id)
{
	uint8_t *answer = VECTOR_REACH(&roots->answers, id);
	if (G_UNLIKELY(*answer == ROOT_UNEXAMINED))
		*answer = (uint8_t)chain_roots_examine(cache, site);
	return *answer == ROOT_POSSIBLE;
}
