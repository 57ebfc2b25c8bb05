// A progress bar on standard error, if that is a terminal. Short runs never show it.
#pragma once

#include "symcache/symcache.h"
#include "workers/pipeline.h"

// For one pipeline_run(); the end of the run erases it. Not for a subcommand that writes to the
// terminal meanwhile. Returns NULL if there is no terminal to draw on, or the run is quiet.
struct progress *progress_bar_start(void);
void progress_bar_erase(void);

// For struct symcache_options. Without a terminal it says one line for each download.
void progress_bar_show_download(const struct download *download);
