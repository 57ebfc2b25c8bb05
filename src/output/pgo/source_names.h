// What a compiler calls the function that a symbol holds the code of. One function may have
// several symbols: gcc's "f.cold", "f.part.0" and "f.constprop.0", or LLVM's "f.llvm.123".
// Threads: immutable once made. Ownership: it borrows from the program.
#pragma once

#include "output/pgo/code_profile.h"

struct named_function {
	struct counted_function counted; // A part that never ran has no counts.
	const char *name;
	enum {
		SYMBOL_IS_ENTRY,
		SYMBOL_IS_SPLIT_BODY, // The function's start calls it, or an inlined copy of that.
		SYMBOL_IS_COLD_PART,  // It is only jumped into.
	} role;
};

struct source_names {
	VECTOR(struct named_function) all; // By name, then by address.
	GHashTable *by_symbol;
	const char *shared_name; // The first of which some functions were left out, or NULL.
};

// Has the counted functions that DWARF describes, and their cold parts. New names go in `arena`.
void source_names_init(struct source_names *names, struct pool *pool,
		       const struct code_profile *code, struct arena *arena);
void source_names_deinit(struct source_names *names);

// NULL if none has that symbol.
static inline const struct named_function *source_names_find(const struct source_names *names,
							     const struct program_function *symbol)
{
	return g_hash_table_lookup(names->by_symbol, symbol);
}

// Whether the formats can hold the name. It may be NULL.
bool is_writable_name(const char *name);
