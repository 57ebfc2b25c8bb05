// The labels that tell which data the sampled instruction touches. They are taken as the id of its
// site, so each instruction is looked at once, and not for each sample.
// Threads: as for the observer.
#pragma once

#include "dimension/dimension.h"

// Refuses the recording of another CPU than x86-64.
struct error *data_types_bind(const struct dimension *dimension, const struct recording *recording,
			      struct arena *arena, const void **layout);
struct raw_value data_types_take(const struct observation *seen, const void *layout);

// As in "struct node", "struct node +0x8 (key)" and "struct node: cache-line 0".
struct label_value data_types_name(const struct observation *seen, const void *layout,
				   struct raw_value raw);
struct label_value data_types_member(const struct observation *seen, const void *layout,
				     struct raw_value raw);
struct label_value data_types_cache_line(const struct observation *seen, const void *layout,
					 struct raw_value raw);
