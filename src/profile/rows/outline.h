// The lines of a report: the rows that are worth showing, flat or nested one key to a level.
// Ownership: an outline owns its tables, and borrows the profile.
#pragma once

#include "base/vector.h"
#include "profile/rows/rows.h"

struct outline_options {
	bool is_nested;
	double least_percent; // Of the first event's period.

	// Rows must also pass these, where they have the key that is looked at.
	bool only_named;	      // A symbol or function has a name.
	bool only_with_parent;	      // The parent is not NO_PARENT.
	const char *symbol_substring; // The name holds this. May be NULL.
	const char *symbol;	      // The name is this. May be NULL.
};

struct outline_line {
	const struct row *row;
	unsigned level;
};

struct outline {
	// A nested table's keys are the measures, then the other keys down to its own.
	struct row_table *tables[MOST_SORT_KEYS];
	unsigned level_count;
	bool borrows_last_table;
	VECTOR(struct outline_line) lines;
};

struct outline *outline_create(struct pool *pool, const struct profile *profile,
			       const struct row_query *query,
			       const struct outline_options *options);
// Has all rows of `table`, which it borrows. If `is_nested`, it makes the levels above them.
struct outline *outline_over(struct pool *pool, const struct row_table *table, bool is_nested);
void outline_destroy(struct outline *outline);
DEFINE_SCOPED(struct outline, outline_destroy)

// For relative shares: takes the samples that only hidden rows would have out of `events`, a copy
// of the profile's.
void outline_retotal(struct profile_event *events, const struct profile *profile,
		     const struct row_query *query, const struct outline_options *options);
