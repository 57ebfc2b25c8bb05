// The samples of one event, by the type of the data that their instructions touch.
// Threads: immutable once made. Ownership: borrows from the profile and the symcache.
#pragma once

#include "annotate/hits.h"
#include "symcache/data_access.h"

struct offset_hit {
	uint64_t offset;
	struct hit_tally tally;
};

struct hot_type {
	const struct data_type *type;
	const struct module *module;
	GArray *offsets; // Of struct offset_hit, one for each instruction.
	struct hit_tally tally;
};

// Of struct hot_type, the hottest first. `symbol` chooses one function, and may be NULL.
GPtrArray *hot_types_find(struct symcache *cache, const struct hits *hits, const char *symbol);

struct hit_tally hot_type_member_tally(const struct hot_type *hot,
				       const struct data_member *member);
