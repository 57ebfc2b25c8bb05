// Starts the browser, for the subcommands that have it.
#pragma once

#include "cli/invocation/invocation.h"
#include "output/report/report.h"
#include "tui/browser.h"

// Whether standard output is a terminal that can show it.
bool browser_is_possible(void);
struct browser_options browser_options_of(const struct report_options *options);
// These return when the user quits.
struct error *browse_on_terminal(struct browser *browser);
struct error *browse_profile(const struct invocation *call, const struct profile *profile,
			     const struct browser_options *options);
