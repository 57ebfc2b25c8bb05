// A type with the samples of its members, in the layout of `perf annotate --data-type`.
#pragma once

#include "annotate/type_hits.h"
#include "annotate/wording.h"

// `event` is named if it is not NULL.
void type_annotation_append(struct buffer *out, const struct hot_type *hot, const char *event,
			    enum listing_column column);
