// Which events of two profiles may be compared.
#pragma once

#include "profile/profile.h"

#define NO_MATCHING_EVENT UINT32_MAX

// The sampled event of `other` that has the same name; namesakes pair up in order. Failing that,
// the one that differs only in modifiers such as ":u" and "/ppp", if neither has another candidate.
uint32_t matching_event(const struct profile *profile, uint32_t event, const struct profile *other);
