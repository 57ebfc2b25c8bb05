// The one rule for what the filter makes of a sample. Each thing that is known of a sample gives
// its objections: the set of keys that it fails. A caller may keep them by thread name or by site,
// joins them with `|`, and may ask for the verdict at any time, since later objections of the same
// kind cannot overturn it. Threads: any.
#pragma once

#include "base/code/declaration.h"
#include "base/run/filter.h"

typedef uint16_t filter_keys;
#define FILTER_BIT(key) ((filter_keys)(1U << (key)))

enum verdict {
	VERDICT_NO_SAMPLE,
	VERDICT_OUTSIDE,  // As if it had not been recorded.
	VERDICT_REJECTED, // It still counts towards the totals.
	VERDICT_ADMITTED,
};

// These put a sample outside, so they must be asked before VERDICT_REJECTED is believed.
#define KEYS_OF_EXTENT                                                                             \
	(FILTER_BIT(FILTER_EVENT) | FILTER_BIT(FILTER_HOST) | FILTER_BIT(FILTER_FILE) |            \
	 FILTER_BIT(FILTER_CPU) | FILTER_BIT(FILTER_TIME) | FILTER_BIT(FILTER_WHERE))

static inline enum verdict verdict_of(filter_keys objections)
{
	if (objections & KEYS_OF_EXTENT)
		return VERDICT_OUTSIDE;
	return objections ? VERDICT_REJECTED : VERDICT_ADMITTED;
}

filter_keys objections_to_event(const struct filter *filter, const char *name);
filter_keys objections_to_input(const struct filter *filter, const char *host, const char *path);
filter_keys objections_to_ids(const struct filter *filter, int32_t pid, int32_t tid, uint32_t cpu);
filter_keys objections_to_comm(const struct filter *filter, const char *name);
// To the real function that was sampled. Its name and declaration may be NULL.
filter_keys objections_to_leaf(const struct filter *filter, const struct module *module,
			       const char *name, const struct declaration *declaration);

// The patterns that a frame's name matches. Those of a sample's leaf and stack are joined, and then
// give its objections.
filter_keys matches_of_frame(const struct filter *filter, const char *name);
filter_keys objections_to_stack(const struct filter *filter, filter_keys matches);

// Whether any frames are to be taken out of the stacks that pass, and whether this one stays.
bool filter_drops_frames(const struct filter *filter);
bool filter_shows_frame(const struct filter *filter, const struct module *module, const char *name);
