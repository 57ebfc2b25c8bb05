// The modules that samples fall into, for their build ids.
// Threads: each worker has its own set.
#pragma once

#include "workers/selector.h"

// Zeroed, it is empty.
struct hit_modules {
	GHashTable *seen;
	VECTOR(bool) seen_sites; // By id, as to read a site would miss the CPU's caches.
	// In the order of their first hit. The caller may empty it.
	VECTOR(const struct module *) fresh;
};

void hit_modules_deinit(struct hit_modules *hits);
// For an admitted sample: its own address, and every frame.
void hit_modules_add(struct hit_modules *hits, const struct selected_sample *sample);
