// The keys of a browser that has a feed.
#pragma once

#include "tui/view.h"

// Ended by a zero key. There are none without a feed, or once the profile is final.
const struct binding *live_bindings(const struct browser *browser);
// As in struct view_class.
const char *live_hints(const struct browser *browser);
