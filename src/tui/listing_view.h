// One function's instructions and source lines.
#pragma once

#include "tui/view.h"

// Takes `hits`. For an inlined function it opens the real one, at the inlined code. Says why if
// there is nothing to open.
void listing_view_open(struct browser *browser, struct hits *hits,
		       const struct profile_function *function);
