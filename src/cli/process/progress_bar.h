// A progress bar on standard error, if that is a terminal. Short runs never show it.
#pragma once

#include "symcache/symcache.h"
#include "workers/pipeline.h"

struct progress_bar {
	struct progress progress;
	double next_draw; // On the wall_seconds() clock.
	bool is_drawn;
};

// Returns NULL if there is no terminal to draw on.
struct progress *progress_bar_start(struct progress_bar *bar);
void progress_bar_erase(struct progress_bar *bar);

// For struct symcache_options. Without a terminal it says one line for each download.
void progress_bar_show_download(const struct download *download);
