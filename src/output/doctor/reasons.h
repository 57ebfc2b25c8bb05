// Why one file gave no names.
#pragma once

#include "output/doctor/diagnosis.h"

// A few words for g_free(), which may hold users' text. NULL if the cause says it all.
char *culprit_reason(enum cause cause, const struct culprit *culprit);
