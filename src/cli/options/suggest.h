// Finds the word that the user probably meant.
#pragma once

#include "base/error.h"

struct suggestion {
	const char *typed;
	const char *best; // Borrowed. NULL while no candidate is near enough.
	size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
// Reads as "unknown WHAT 'TYPED'; did you mean 'BEST'?", or ends in `advice` if nothing is near.
struct error *suggestion_error(const struct suggestion *suggestion, const char *what,
			       const char *advice);
// The same for a word that is none of `choices`, which is NULL-ended. The advice is their list.
struct error *suggestion_among(const char *typed, const char *what, const char *const *choices);
