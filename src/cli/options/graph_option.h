// The value of -g, and perf's settings for call graphs.
#pragma once

#include "output/report/report.h"

struct graph_choice {
	struct graph_options options;
	bool has_order; // Else the order depends on whether children are shown.
	bool wants_branches;
};

// The defaults, changed by the [call-graph] settings.
struct error *graph_choice_init(struct graph_choice *choice);
// `text` is as in "fractal,1,callee". It may be NULL.
struct error *graph_choice_parse(struct graph_choice *choice, const char *flag, const char *text);
