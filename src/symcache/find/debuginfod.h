// Fetches files by build id from the servers in DEBUGINFOD_URLS. Without that, it does nothing.
// Threads: any.
#pragma once

#include "symcache/find/context.h"

enum fetched_file {
	FETCH_BINARY,
	FETCH_DEBUG_FILE
};

// The path in debuginfod's cache, for g_free(); or NULL.
char *debuginfod_fetch(struct symcache_context *context, enum fetched_file kind,
		       const struct build_id *id);

// Starts the line that a failed fetch adds to the consulted files.
#define DEBUGINFOD_MISS "unserved "
// Asks again for the file of such a line.
bool debuginfod_has_it_now(const char *line);
