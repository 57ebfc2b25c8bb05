// What is amiss with the names of one place in code.
// Threads: any.
#pragma once

#include "output/doctor/cause.h"
#include "symcache/symcache.h"

struct site_health {
	enum cause cause;	// Never CAUSE_NONE for a site without a name, or with a marked one.
	const char *debug_file; // The one that the cause is about, or NULL.
	bool may_end_chain;	// At most the code that starts a thread lies beyond it.
	bool interprets_python;
};

struct site_health site_health_of(struct symcache *cache, const struct site *site);
