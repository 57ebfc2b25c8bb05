// The browser's first view: the rows of a report, and what its keys do to them.
#pragma once

#include "tui/view.h"

// The sampled instructions within the zooms of the browser's rows.
struct hits *rows_view_hits(const struct browser *browser);
void rows_view_open(struct browser *browser, const struct browser_options *options);
