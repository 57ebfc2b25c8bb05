// Listings as text, in the layout of `perf annotate --stdio`.
#pragma once

#include "annotate/wording.h"

struct annotation_options {
	struct listing_style style;
	bool with_summary; // The hottest source lines come first.
	bool in_colour;
};

// The listings are of one function, each for another event. Each gets a column.
void annotation_append(struct buffer *out, const struct listing *const *listings, unsigned count,
		       const struct annotation_options *options);
