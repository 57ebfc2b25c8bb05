// The lines of a table whose rows unfold into call trees. A tree is built when it first comes near
// the screen, so unfolding everything costs no more than unfolding one row.
//
// A *branch* is a node with the run of only children that follows it. It folds as one:
//
//	- 60.00% main		The branch's head.
//	         run		The rest of its run.
//	   + 40.00% parse	A branch of the run's last node.
//
// In a nested foldout, the table's rows stand below *upper* rows, which have fewer keys and unfold
// into the rows of the next level.
//
// Ownership: it borrows the table.
#pragma once

#include "profile/rows/outline.h"
#include "profile/trees/call_tree.h"

struct foldout_line {
	const struct row *row;
	const struct call_node *node;	// NULL on the row's own line.
	const struct call_node *parent; // Only on the head of a branch.
	uint64_t path;	// A hash of the names from the row to the node; 0 on the row's own line.
	unsigned depth; // Of the branch, from 0.
};

struct foldout {
	struct pool *pool;
	const struct row_table *table;
	struct outline *outline; // The rows of all levels. The last level is `table`.
	bool has_trees;
	struct call_tree_options options;
	GArray *lines;			    // Of struct foldout_line.
	struct fold *folds[MOST_SORT_KEYS]; // By level, one for each row.
	struct arena nodes;
};

// `options` is NULL if rows have no trees. There are no lines until foldout_choose_rows().
struct foldout *foldout_create(struct pool *pool, const struct row_table *table, bool is_nested,
			       const struct call_tree_options *options);
void foldout_destroy(struct foldout *foldout);

// `admits` gets the table's own rows; an upper row needs one below it that is admitted. Rows keep
// their folds while they are hidden.
void foldout_choose_rows(struct foldout *foldout, double least_percent,
			 bool (*admits)(const void *context, const struct row *row),
			 const void *context);
// Also true of a row that is folded away.
bool foldout_has_chosen(const struct foldout *foldout, const struct row *row);

static inline bool foldout_is_nested(const struct foldout *foldout)
{
	return foldout->outline->level_count > 1;
}

unsigned foldout_level(const struct foldout *foldout, const struct row *row);

static inline const struct row_table *foldout_table_of(const struct foldout *foldout,
						       const struct row *row)
{
	return foldout->outline->tables[foldout_level(foldout, row)];
}

static inline const struct foldout_line *foldout_line(const struct foldout *foldout, size_t index)
{
	return &g_array_index(foldout->lines, struct foldout_line, index);
}

// The real function that holds the code of a line; NULL if the lines do not tell.
// A node's own site does not say: it stands for all inlined copies.
const struct profile_function *foldout_real_function(const struct foldout *foldout, size_t index);

// '+' if there is more to unfold, '-' if it can be folded, else ' '.
char foldout_sign(const struct foldout *foldout, size_t index);
// Folds or unfolds the row or the branch that the line belongs to. Returns the index of its head.
size_t foldout_toggle(struct foldout *foldout, size_t index);

enum unfolding {
	FOLDED,
	UNFOLDED_ONCE,
	UNFOLDED_FULLY,
};

enum unfolding foldout_unfolding(const struct foldout *foldout, const struct row *row);
// These take effect at the next foldout_choose_rows().
void foldout_set_unfolding(struct foldout *foldout, const struct row *row,
			   enum unfolding unfolding);
// The same for the rows below it too, or for all if `row` is NULL.
void foldout_set_unfolding_below(struct foldout *foldout, const struct row *row,
				 enum unfolding unfolding);
// Unfolds the upper rows as those with the same keys are in `from`.
void foldout_copy_upper_folds(struct foldout *foldout, const struct foldout *from);
void foldout_set_order(struct foldout *foldout, enum call_order order);

// A hash of the row's keys. Like a line's path, it is the same in the tables of other profiles.
uint64_t foldout_row_id(const struct foldout *foldout, const struct row *row);

// Carries folds from one profile to the next, also those of rows that are away for a while.
struct fold_memory;

struct fold_memory *fold_memory_create(void);
void fold_memory_destroy(struct fold_memory *memory);
// Leaves the foldout fit only to be destroyed. A row that is just as `usual` needs no place.
void foldout_remember(struct foldout *foldout, enum unfolding usual, struct fold_memory *memory);
// Takes effect at the next foldout_choose_rows().
void foldout_recall(struct foldout *foldout, struct fold_memory *memory);

// Builds the trees within `margin` lines of line `index`. Returns how many lines came before it.
size_t foldout_prepare(struct foldout *foldout, size_t index, size_t margin);
