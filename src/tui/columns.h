// The columns of the browser's table, and the drawing of its lines.
#pragma once

#include "tui/canvas.h"
#include "tui/foldout.h"

struct column {
	const struct sort_key *key;
	unsigned index; // Of the key in the table's query.
	int width;	// That would fit every row. For a measure: of one event's value.
};

struct columns {
	const struct foldout *foldout;
	struct column items[MOST_SORT_KEYS + 1];
	unsigned count;
	uint64_t *totals;    // For each event of the query, the period that shares are of.
	uint64_t *latencies; // The same for shares of latency.
};

// Fits `keys` to the foldout's present rows. Children comes first if the table has them.
// Relative shares are of what the user has zoomed into.
void columns_init(struct columns *columns, const struct foldout *foldout,
		  const struct key_list *keys, bool shares_are_relative);
void columns_deinit(struct columns *columns);

void columns_draw_heading(const struct columns *columns, int scroll, struct pen *pen);
void columns_draw_line(const struct columns *columns, size_t index, int scroll, struct pen *pen);
// The line with nothing cut off, a column to a line; for g_free().
char *columns_describe_line(const struct columns *columns, size_t index);
