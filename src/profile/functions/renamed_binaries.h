// Binaries that two profiles have under different names, as app-1.0 and app-1.1.
#pragma once

#include "profile/profile.h"

// Maps the lasting name of a binary of `profile` to its name in `baseline`. Each profile lacks the
// other's name, and most of the binary's samples are in functions that both have.
GHashTable *renamed_binaries(const struct profile *baseline, const struct profile *profile);

// `renamed` may be NULL.
static inline const char *name_in_baseline(GHashTable *renamed, const char *binary)
{
	return (renamed ? g_hash_table_lookup(renamed, binary) : NULL) ?: binary;
}
