// What all formats for people say of costs. Each function appends printable text.
#pragma once

#include "output/costs/costs_output.h"

#define INNERMOST_CALLS_SHOWN 12

enum cost_column {
	COLUMN_BASE,
	COLUMN_NEW,
	COLUMN_CHANGE,
	COLUMN_INTERVAL,
	COLUMN_VERDICT,
	COST_COLUMN_COUNT,
};

extern const char *const cost_titles[COST_COLUMN_COUNT];

const struct profile_event *costs_event(const struct costs *costs);

// Of struct cost, for g_ptr_array_unref(): the total, what has changed, and the largest of the
// rest.
GPtrArray *costs_worth_showing(const struct costs *costs, const struct costs_options *options,
			       unsigned most_changed);
// False if the total's path, which comes first, is the same.
bool cost_has_own_path(const struct costs *costs, const struct cost *cost);

void append_cost_cell(struct buffer *out, const struct costs *costs, const struct cost *cost,
		      enum cost_column column);
// All its keys, or "the total".
void append_cost_name(struct buffer *out, const struct costs *costs, const struct cost *cost);
// Sentences on what is compared, and how sure that is. Each starts with `prefix`, and ends its
// line.
void append_cost_notes(struct buffer *out, const struct costs *costs,
		       const struct costs_options *options, const char *prefix);
