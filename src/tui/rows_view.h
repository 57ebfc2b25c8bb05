// The browser's first view: the rows of a report, and what its keys do to them.
#pragma once

#include "tui/view.h"

void rows_view_open(struct browser *browser, const struct browser_options *options);
