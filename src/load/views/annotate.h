// The view of `annotate`: which functions get a listing, and in which order.
// Threads: the listings are made on the pool.
#pragma once

#include "load/load.h"
#include "output/annotation.h"
#include "output/report/report.h"

struct annotate_request {
	const char *symbol; // NULL for all.
	double least_percent;
	enum event_grouping grouping; // Which events share a listing.
	bool is_for_browser;
};

struct chosen_function {
	const struct hits *hits;
	const struct hot_function *function;
};

struct annotate_view {
	const struct run *run;
	enum event_grouping grouping;
	GPtrArray *hits; // Of struct hits, one for each event.
	GArray *chosen;	 // Of struct chosen_function. May be empty.
};

// The loader owns what the view points to.
struct error *annotate_view_load(struct loader *loader, const struct annotate_request *request,
				 struct annotate_view *ret);

// Finds the first chosen function whose code is at hand. There must be one that is chosen.
struct error *annotate_view_first(const struct annotate_view *view,
				  const struct annotator *annotator,
				  const struct chosen_function **ret);
// A function without code is left out, with a warning.
struct error *annotate_view_write(const struct annotate_view *view,
				  const struct annotator *annotator,
				  const struct annotation_options *options, int fd);
