// The feature sections: what perf noted of the machine, the events and the binaries.
#pragma once

#include "ingest/format/side_band.h"
#include "ingest/header/recording.h"

// Empty if the section is absent.
static inline struct cursor feature_cursor(const struct recording *recording, enum feature feature)
{
	return cursor_over(recording->features[feature].data, recording->features[feature].size);
}

// Borrows a string with its length before it; "" once the cursor has failed.
const char *feature_string(struct cursor *c);
bool feature_next_build_id(struct cursor *section, struct build_id_record *ret);

// The socket of each CPU is word 2 * CPU + 1. NULL if the recording does not say.
const unaligned_u32 *feature_cpu_places(const struct recording *recording, uint32_t *cpu_count);

// Gives the recording a copy of the section, in our byte order; none if it cannot be swapped.
void feature_keep_copy(struct recording *recording, unsigned feature, struct bytes section);

// Fills in the recording's machine, and its events' names and groups. Warns of damaged sections,
// and drops them.
void features_apply(struct recording *recording);
