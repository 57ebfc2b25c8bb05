// What the table of rows shows: one event's rows under the user's zooms and flips. A change keeps
// the selection on the same row where it can.
#pragma once

#include "tui/browser.h"
#include "tui/columns.h"
#include "tui/zoom.h"

struct rows_model {
	const struct browser_input *input;
	struct browser_options options; // As the user has changed them.
	struct zooms zooms;
	bool shares_are_relative;
	bool all_unfolded;
	struct fold_memory *absent_folds; // Of rows that a newer profile lacks.

	// Made from the above by rows_model_update().
	struct row_table *table;
	struct profile *runtime_profile; // For ZOOM_RUNTIME, from when that is first used.
	bool *runtime_parents;		 // Its `is_parent`.
	// The latest tables of all threads, without and with children: going back costs nothing.
	struct row_table *whole_tables[2];
	struct foldout *foldout;
	struct columns columns;
};

void rows_model_init(struct rows_model *model, const struct browser_input *input,
		     const struct browser_options *options);
void rows_model_deinit(struct rows_model *model);

enum rows_change {
	CHANGE_OF_LINES,   // Other rows or folds are shown.
	CHANGE_OF_WEIGHTS, // Other samples count, or count otherwise.
};

// Applies changes to the model's fields. `selected` is a row of the table so far, or NULL.
// Returns the line of the same row, or 0 if it is gone.
size_t rows_model_update(struct rows_model *model, enum rows_change change,
			 const struct row *selected);

// Goes over to the input's profile, which is a newer one. With `seeks_event`, it also leaves an
// event that has no samples.
void rows_model_renew(struct rows_model *model, const bool *is_parent, bool seeks_event);

// The next event that has a table, in the direction of `step`; the present one if no other has.
uint32_t rows_model_next_event(const struct rows_model *model, int step);
bool rows_model_has_stacks(const struct rows_model *model);
// The sampled instructions within the zooms.
struct hits *rows_model_hits(const struct rows_model *model);
