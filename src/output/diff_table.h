// A diff as text, in the layout of `perf diff`.
#pragma once

#include "profile/diff/diff.h"

struct diff_table_options {
	bool shows_periods, shows_formulas;
	bool is_plain; // As in perf: no marks of noise, and between separators a bare baseline.
	bool is_quiet; // No comment lines.
	const char *separator; // Between fields that are not padded; or NULL.
};

struct error *diff_table_write(struct pool *pool, const struct diff *diff,
			       const struct diff_table_options *options, int fd);
