// The report's view: what its columns and graphs need loaded, and the defaults that depend on what
// was recorded.
#pragma once

#include <regex.h>

#include "load/load.h"
#include "output/report/report.h"

#define DEFAULT_KEYS "comm,dso,symbol"

enum report_use {
	REPORT_AS_TEXT,
	REPORT_AS_DATA,	   // The rows alone, without graphs.
	REPORT_IN_BROWSER, // Where the user can turn children on, and zoom into a thread.
};

enum branch_choice {
	BRANCHES_IF_DEFAULT, // If perf would count them.
	BRANCHES_ALWAYS,
	BRANCHES_NEVER,
};

struct key_choice {
	struct key_list keys;
	bool is_given;
	bool replaces_default; // Else `keys` come after it.
};

struct report_request {
	enum report_use use;
	// All but the keys, the columns and `query.children`, which come from what follows.
	struct report_options options;
	struct key_choice sort, fields;
	bool fields_are_raw; // Of tracepoints. They are then the default keys, in place of `trace`.
	bool adds_levels, adds_samples, adds_period; // Columns, unless `fields` replaces them all.
	bool children;				     // If there are stacks.
	bool insists_on_children;		     // Else wall-clock time goes without them.
	bool prefers_latency;			     // Rows go by it, and its column comes first.
	bool has_graph_order;	       // Else the order depends on whether children are shown.
	bool wants_branches_in_graphs; // If any were recorded, and without their counts.
	enum branch_choice branches;
	bool has_branch_history; // Graphs show the branches that led to each sample.
	bool counts_branches;	 // In a history. Then no filter may take frames out of it.
	bool is_of_memory;	 // Samples are accesses, and weigh their costs.
	const regex_t *parents;	 // What the key "parent" looks for.
	bool adds_parent;
	struct view_needs needs; // Besides those of the keys and graphs.
};

struct report {
	const struct profile *profile;
	struct report_options options;
};

// The loader owns what the report points to.
struct error *report_load(struct loader *loader, const struct report_request *request,
			  struct report *ret);

// Its two halves, for one who gets profiles in another way.
struct view_needs report_needs(const struct report_request *request);
// Sets the options for `report->profile`. Returns what they borrow, for g_free().
bool *report_fit(const struct report_request *request, struct report *report);

// A column that the filter has made the same in every row becomes a line of `preface`.
void report_hoist_columns(struct report *report, const struct filter *filter,
			  struct buffer *preface);
