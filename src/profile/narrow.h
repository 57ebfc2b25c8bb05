// Applies the user's filter to a profile.
#pragma once

#include "base/run/filter.h"
#include "profile/profile.h"

// For a profile that no selector has seen, such as a saved one: drops the entries that the filter
// rejects. Fails if the profile lacks what the filter asks about.
struct error *profile_narrow(struct profile *profile, const struct filter *filter);
// The same, for a profile that has all that the filter asks about. Its times play no part.
void profile_drop_rejected(struct profile *profile, const struct filter *filter);
// The same for --comms alone. The profile needs no functions yet.
void profile_narrow_by_comm(struct profile *profile, const struct filter *filter);
// Takes the frames that the filter does not show out of all stacks. Their time goes to their
// callers.
void profile_hide_frames(struct profile *profile, const struct filter *filter);
// Whether any of its code is generated, as by a JIT compiler.
bool profile_has_runtime_frames(const struct profile *profile);
// A profile with only the frames of such code, as --only would leave it. It borrows from `profile`,
// and has the same functions and one more.
struct profile *profile_of_runtime_frames(const struct profile *profile);
// Makes each event's totals the sum of its entries, for --percentage relative.
void profile_retotal(struct profile *profile);
