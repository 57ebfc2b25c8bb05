// What the rest of symcache may know of a site.
#pragma once

#include "symcache/image.h"

struct image *site_image(const struct site *site);

// A return address may lie in the next function, or line: the call is the byte before it.
static inline uint64_t site_lookup_offset(const struct site *site)
{
	return site->offset - site->is_return_address;
}

// Without DWARF, neighbours mostly have the same names. One who names sites in the order of their
// offsets, all of one image and of one unit or none, keeps this for the next. It starts as zeros.
struct last_names {
	const struct site_names *names;
	uint64_t start, end; // The lookup offsets that have them.
};

void site_find_names(const struct site *site, struct last_names *last);
// symcache_prepare_names(), on a given pool.
void sites_name_in_parallel(struct pool *pool, const struct site *const *sites, size_t count);
