// The columns of the report: their widths, their titles and the cells of a row.
#pragma once

#include "output/report/report.h"
#include "profile/trees/branch_counts.h"

struct report_table {
	const struct report_options *options;
	const struct profile *profile;
	const struct outline *outline;
	uint32_t event, event_count;
	size_t widths[MOST_SORT_KEYS];	      // By column.
	const struct branch_counts *branches; // By row, for the last columns. May be NULL.
};

bool report_shows_event(const struct report_options *options, const struct profile_event *event);

void report_table_fit_columns(struct report_table *table, struct pool *pool);
void report_append_titles(struct buffer *out, const struct report_table *table);
void report_append_line(struct buffer *out, const struct report_table *table,
			const struct outline_line *line);

// Both are right-aligned in `width`.
void report_append_percent(struct buffer *out, const struct report_options *options, double percent,
			   int width);
void report_append_count(struct buffer *out, const struct report_options *options, uint64_t count,
			 int width);
// Makes dots of the separators from `start` on, so that a reader finds the right fields.
void report_hide_separators(struct buffer *out, size_t start, const char *separator);
