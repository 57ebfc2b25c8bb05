// For formats that have room for one event, as events are never added together.
#pragma once

#include "cli/session.h"

// The first event that has samples. If others have some too, a warning says how to get them.
uint32_t choose_one_event(struct session *session, const struct profile *profile);
