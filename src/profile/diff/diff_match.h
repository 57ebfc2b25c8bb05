// The keys that rows of different builds match by: those of SAME_ACROSS_BUILDS.
#pragma once

#include "profile/rows/rows.h"

extern const struct sort_key lasting_symbol_key, lasting_dso_key;
