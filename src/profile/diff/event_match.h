// Which events of two profiles may be compared.
#pragma once

#include "profile/profile.h"

#define NO_MATCHING_EVENT UINT32_MAX

// The sampled event of `other` that has the same name; namesakes pair up in order. Failing that,
// the one that differs only in modifiers such as ":u" and "/ppp", if neither has another candidate.
uint32_t matching_event(const struct profile *profile, uint32_t event, const struct profile *other);
// The event of this name, if it was recorded but has no samples.
uint32_t unsampled_event(const struct profile *profile, const char *name);
// False if only one of them leaves out the kernel, or user code.
bool events_count_same_modes(const struct profile_event *a, const struct profile_event *b);
