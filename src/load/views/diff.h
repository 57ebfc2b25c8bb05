// The view of `diff`: profiles side by side, one event at a time. The first is the baseline.
#pragma once

#include "load/load.h"
#include "profile/diff/diff.h"

struct comparison {
	struct run *run;
	struct diff_query query;
	struct diff_side *sides;
	unsigned side_count;
	struct origins *
		origins; // By side, where periods are compared. Of a lone recording, only for runs.
};

// `paths` is NULL-ended and borrowed. The loader owns what the comparison points to.
struct error *comparison_load(struct loader *loader, const char *const *paths,
			      const struct diff_query *query, struct comparison *ret);
bool comparison_has_samples(const struct comparison *comparison);
// Says so if two sides hold different numbers of recordings, for g_free(). Otherwise NULL.
char *comparison_uneven_merges(const struct comparison *comparison);

// The rows for an event of the baseline, for diff_destroy() before the next call. NULL if some side
// has no samples of it, which is a warning unless that is the baseline. Runs need only have
// recorded it.
struct diff *comparison_of_event(struct comparison *comparison, uint32_t event);

// Appends a sentence, for g_free(), for each share that grew by more than `limit` points and
// beyond the noise.
void diff_find_growths(const struct diff *diff, double limit, GPtrArray *growths);
