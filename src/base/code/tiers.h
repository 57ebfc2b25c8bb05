// A JIT compiles a function again as it gets hot, and some mark the tier in its name.
// Threads: any.
#pragma once

#include <stdbool.h>

// "interpreted", "optimized" and so on; a constant. NULL if the name does not tell.
const char *tier_of_name(const char *name);
// What is the same in all tiers, for g_free(): "JS:f" for "JS:*f". NULL if that is the name itself.
char *name_without_tier(const char *name);

bool is_v8_name(const char *name);

// Code of V8 or the JVM, which saves the frame pointer before it uses the stack. .NET's small
// methods do not.
enum managed_kind {
	NOT_MANAGED,
	MANAGED_V8_FUNCTION,
	MANAGED_V8_BUILTIN, // May do without a frame, even when it calls.
	MANAGED_JVM_METHOD,
	MANAGED_JVM_ADAPTER, // Moves the arguments between interpreted and compiled code.
	MANAGED_JVM_STUB,    // Has a frame whenever it calls.
	MANAGED_JVM_TRAP,    // Saves the frame pointer, and does not set it.
	MANAGED_OTHER,
};

enum managed_kind managed_kind_of(const char *name);
