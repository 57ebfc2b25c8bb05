// Starts the browser, for the subcommands that have it.
#pragma once

#include "cli/load.h"
#include "tui/browser.h"

// Whether standard output is a terminal that can show it.
bool browser_is_possible(void);
// Adds what the browser's zooms and flips use.
void browse_widen_request(struct profile_request *request);
// Returns when the user quits.
struct error *browse_profile(struct session *session, const struct profile *profile,
			     const struct browser_options *options);
