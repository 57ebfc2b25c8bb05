// What gives a browser newer profiles, while a recording is still being read.
// Threads: the browser's own calls these.
#pragma once

#include "tui/browser.h"

struct feed {
	// Called a few times a second. Calls browser_show() and browser_set_status() if it has
	// news.
	void (*refresh)(struct feed *feed, struct browser *browser);
	// True if the browser must close, as the reading has failed.
	bool (*has_failed)(struct feed *feed);
	// For Ctrl-C. False if there is no input that it could end.
	bool (*end_input)(struct feed *feed);

	// Both or neither. The second returns what to tell the user, for g_free().
	void (*reset)(struct feed *feed);
	char *(*save)(struct feed *feed);
};
