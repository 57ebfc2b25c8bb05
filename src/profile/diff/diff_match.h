// What makes rows of different builds the same row.
#pragma once

#include "profile/rows/rows.h"

// A function by its name alone: not by its file, its address or a suffix that holds a hash.
extern const struct sort_key symbol_by_name_key;

// Finds the files of `table` that `baseline` has under another name, as app-1.1 for app-1.0: the
// baseline lacks the name, and has a file that `table` lacks with most of its time's functions.
// Maps each such name to the baseline's. The tables have the same keys.
GHashTable *match_renamed_files(const struct row_table *baseline, const struct row_table *table);
