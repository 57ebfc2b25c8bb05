// For formats that have room for one event, as events are never added together.
#pragma once

#include "base/warnings.h"
#include "profile/profile.h"

// The first event that has samples. If others have some too, a warning names them.
uint32_t choose_one_event(struct warnings *warnings, const struct profile *profile);
