// The counts of a branch history, in a graph and as the last columns of a row.
#pragma once

#include "profile/trees/branch_counts.h"

// As in " (predicted:75.0% cycles:3)". Nothing if there is nothing to tell.
void branch_text_append_note(struct buffer *out, const struct branch_counts *counts);

// Each column comes after `separator`, which is NULL for two spaces.
void branch_text_append_titles(struct buffer *out, const char *separator);
void branch_text_append_underlines(struct buffer *out);
void branch_text_append_cells(struct buffer *out, const char *separator,
			      const struct branch_counts *counts);
