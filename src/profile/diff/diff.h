// The rows of several profiles side by side. The first profile is the baseline.
// Threads: immutable once made. Ownership: it borrows the profiles.
#pragma once

#include "base/run/run.h"
#include "profile/rows/rows.h"

enum diff_measure {
	DIFF_DELTA,	// Of shares, in percentage points.
	DIFF_DELTA_ABS, // The same, but rows go by its size.
	DIFF_RATIO,	// Of periods.
	DIFF_WEIGHTED,	// The difference of periods, each times its factor.
};

struct diff_query {
	struct key_list keys;  // From diff_keys().
	bool has_default_keys; // Wall-clock time then adds the state.
	bool children;
	enum diff_measure measure;
	uint32_t factors[2]; // Of the baseline, and of the others.
	unsigned ordered_by; // The side whose column orders the rows; 0 for the baseline's share.
	bool baseline_only;  // Leaves out the rows that the baseline lacks.
	bool skips_noise;    // Leaves out the rows that noise explains on every side.
	bool is_of_runs;     // Each side is one run, for costs.h.
};

struct diff_side {
	const struct profile *profile;
	const char *path;
	uint32_t event;
};

struct diff_weight {
	uint64_t samples, period;
	// The part of those that chance has a say in. Waits and spans are measured, each one of
	// them.
	uint64_t random_samples, random_period;
};

static inline void diff_weight_add(struct diff_weight *sum, struct diff_weight more)
{
	sum->samples += more.samples;
	sum->period += more.period;
	sum->random_samples += more.random_samples;
	sum->random_period += more.random_period;
}

struct diff_row {
	const struct key_value *values;
	const struct diff_weight *weights; // One for each side; zeros where it lacks the row.
	// What orders the rows.
	bool goes_last;
	double rank;
};

struct diff {
	struct diff_query query;
	const struct diff_side *sides;
	unsigned side_count;
	struct diff_row *rows;
	size_t count;
	struct arena arena;
};

// The user's keys without measures, and with symbols known by name alone, as any build has them.
struct key_list diff_keys(const struct key_list *typed);

// Copies `sides`. Tells `run` of the files that it matched in spite of different names.
struct diff *diff_create(const struct run *run, const struct diff_side *sides, unsigned side_count,
			 const struct diff_query *query);
void diff_destroy(struct diff *diff);
DEFINE_SCOPED(struct diff, diff_destroy)

double diff_share(const struct diff *diff, const struct diff_row *row, unsigned side);
// Both are against the baseline. The ratio is NAN if the baseline lacks the row.
double diff_delta(const struct diff *diff, const struct diff_row *row, unsigned side);
double diff_ratio(const struct diff_row *row, unsigned side);
double diff_weighted(const struct diff *diff, const struct diff_row *row, unsigned side);
// Whether two recordings of the very same behaviour could differ as much in that measure.
bool diff_is_noise(const struct diff *diff, const struct diff_row *row, unsigned side,
		   enum diff_measure measure);

// Appends the printable text of key number `key`.
void diff_append_key(struct buffer *out, const struct diff *diff, const struct diff_row *row,
		     unsigned key);
