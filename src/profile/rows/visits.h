// Finds where each stack first meets each class of code, so that recursion counts once.
// Threads: each worker has its own memory of visits, which starts as zeros.
#pragma once

#include "profile/rows/bundles.h"

struct visits {
	uint32_t passed; // Leaves, so far.
	// One is on the way from the root to the bundle at hand until `passed` reaches its number.
	uint32_t *by_location, *by_class;
};

void visits_deinit(struct visits *visits);

// `frame` is an index into the bundle's frames.
typedef void class_visitor(void *context, uint32_t class, uint32_t bundle, uint32_t frame);

// Calls `visit` wherever the stacks under the root first meet a class other than `skipped`.
void visit_classes(struct visits *visits, const struct bundles *bundles,
		   const struct bundle_root *root, uint32_t skipped, class_visitor *visit,
		   void *context);
