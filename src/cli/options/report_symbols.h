// Finds the functions that the options of `report` name.
#pragma once

#include <regex.h>

#include "base/error.h"
#include "profile/profile.h"

// `text` is NULL for perf's default. After success, the caller calls regfree().
struct error *parents_compile(const char *text, regex_t *pattern);

// Fails, with a suggestion, unless some function has this name.
struct error *symbol_check(const struct profile *profile, const char *symbol);
