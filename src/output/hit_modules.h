// The modules that samples fall into, for their build ids.
// Threads: each worker has its own set.
#pragma once

#include "workers/selector.h"

// Zeroed, it is empty.
struct hit_modules {
	GHashTable *seen;
	const struct module *last;
	VECTOR(const struct module *)
	fresh; // In the order of their first hit. The caller may empty it.
};

void hit_modules_deinit(struct hit_modules *hits);
// For an admitted sample: its own address, and every frame.
void hit_modules_add(struct hit_modules *hits, const struct sifted *sample);
