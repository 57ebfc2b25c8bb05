// Listings as text, in the layout of `perf annotate --stdio`.
#pragma once

#include "annotate/wording.h"

struct annotation_options {
	struct listing_style style;
	bool with_summary; // The hottest source lines come first.
	bool in_colour;
};

void annotation_append(struct buffer *out, const struct listing *listing,
		       const struct annotation_options *options);
