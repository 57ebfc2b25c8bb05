// A JIT compiles a function again as it gets hot, and some mark the tier in its name.
// Threads: any.
#pragma once

#include <stdbool.h>

// "interpreted", "optimized" and so on; a constant. NULL if the name does not tell.
const char *tier_of_name(const char *name);
// What is the same in all tiers, for g_free(): "JS:f" for "JS:*f". NULL if that is the name itself.
char *name_without_tier(const char *name);

bool is_v8_name(const char *name);
// Whether it is a function of V8, the JVM or .NET. These save the frame pointer before they use
// the stack.
bool is_managed_name(const char *name);
