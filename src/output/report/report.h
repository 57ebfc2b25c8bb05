// The report as text, in the layout of `perf report --stdio`.
#pragma once

#include <locale.h>

#include "base/run/run.h"
#include "profile/rows/outline.h"
#include "profile/trees/call_tree.h"

enum graph_shape {
	GRAPH_TREE,
	GRAPH_FLAT,
	GRAPH_FRACTAL,
	GRAPH_FOLDED,
	GRAPH_NONE,
};

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT,
};

struct graph_options {
	enum graph_shape shape;
	enum graph_value value;
	struct call_tree_options tree;
	uint32_t most_branches; // Of a node; 0 for all.
	bool omits_own_name;	// A graph does not start by repeating its row's symbol.
};

enum event_grouping {
	GROUP_AS_RECORDED,
	GROUP_ALL,
	GROUP_NONE,
};

struct report_options {
	struct row_query query; // Its events are filled in for each table.
	struct outline_options outline;
	struct graph_options graph;
	enum event_grouping grouping;
	bool shows_empty_events;
	bool shows_both_orders; // Each table twice: with the callers of its rows, and their
				// callees.

	// Each is a measure or a key of the query.
	struct key_list columns;
	bool has_branch_columns;	 // They follow, if the profile has the notes of branches.
	bool has_own_columns;		 // The user chose them, or their widths.
	uint32_t widths[MOST_SORT_KEYS]; // By column; 0 fits the contents.
	const char *separator;		 // NULL for two spaces.
	bool is_quiet;			 // No headings.
	const char *time_slices;	 // For the heading. May be NULL.
	bool has_colour;
	locale_t digit_grouping; // 0 for none.
};

// Ends the passes "rows" and "call graphs and text".
struct error *report_write(struct run *run, const struct profile *profile,
			   const struct report_options *options, int fd);
