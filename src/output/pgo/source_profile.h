// The counts of a binary by function and source line, with a tree of the inlined calls: what clang
// and gcc read. A line counts from where its function is declared, so the profile outlasts edits
// elsewhere in the file.
// Threads: immutable once built. Ownership: it borrows names from the program.
#pragma once

#include "output/pgo/code_profile.h"
#include "output/pgo/discriminator.h"

struct source_place {
	uint16_t line_offset; // One before the function's start wraps around.
	uint16_t discriminator;
};

struct call_target {
	const char *name;
	uint64_t count;
};

struct source_line {
	struct source_place place;
	uint16_t copy;			    // Only while the profile is built.
	uint64_t count;			    // That of its most frequent instruction.
	VECTOR(struct call_target) targets; // By name.
};

// A function, or one call of it that was inlined.
struct source_function {
	struct source_place call; // Of an inlined one.
	const char *name;
	uint64_t total;	  // The bytes of code that ran, with those of its inlined calls.
	uint64_t entries; // 0 for an inlined one.
	VECTOR(struct source_line) lines;	// By place.
	VECTOR(struct source_function) inlined; // By call, then by name.
};

struct source_profile {
	VECTOR(struct source_function) functions; // By name.
	struct coverage coverage;
	const char *shared_name; // As in struct source_names.
	struct arena names;
};

// What a compiler makes of the debug data that it wrote.
struct source_dialect {
	enum discriminator_coding discriminators;
	// gcc splits functions only if it has no profile, so it knows no calls of their parts.
	bool joins_split_functions;
	// gcc may take all of a function for cold if it has no entries.
	bool needs_entries;
};

// Leaves out the functions of which DWARF does not tell the lines and the start.
struct source_profile *source_profile_create(struct pool *pool, const struct code_profile *code,
					     const struct source_dialect *dialect);
void source_profile_destroy(struct source_profile *profile);
DEFINE_SCOPED(struct source_profile, source_profile_destroy)
