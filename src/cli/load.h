// From the user's inputs to the one profile that a view shows.
#pragma once

#include "cli/session.h"

struct profile_request {
	unsigned needs;	       // Of enum profile_needs.
	unsigned detail;       // Of enum name_detail.
	uint64_t time_quantum; // In nanoseconds, for NEEDS_TIME_SLOTS.
};

// Loads `path`, or all that -i names if it is NULL, with the user's filters and weights applied.
// The session owns the profile.
struct error *load_profile(struct session *session, const char *path,
			   const struct profile_request *request, const struct profile **ret);
