// The namespaces, classes and functions around the entries of a compilation unit. They hold what
// names leave out: gcc gives a function that other files cannot see no linkage name, so that each
// inlined lambda is just "operator()", and Rust's older mangling calls each closure "{{closure}}".
// Threads: one reads them; then any may ask, on a handle that it holds.
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "base/vector.h"

struct scope {
	Dwarf_Off entry;
	uint32_t outer;	 // An earlier scope, or NO_SCOPE.
	uint32_t lambda; // Of a lambda: from 1, in the order of the source. Else 0.
	bool is_function, has_name, has_line;
};

#define NO_SCOPE UINT32_MAX

struct scopes {
	VECTOR(struct scope) all; // By entry.
};

// Fills a zeroed list, up to any damage.
void scopes_read(struct scopes *scopes, Dwarf_Die *unit);
void scopes_deinit(struct scopes *scopes);

// These return texts for g_free(), or NULL for none. `function` is the entry that declares one.
// What is around it, without template arguments: "Parser::value::{lambda#2}".
char *scopes_around(const struct scopes *scopes, Dwarf_Die *function);
// The Rust closures that it is, and is in: "{closure#1}::{closure#0}".
char *scopes_closures(const struct scopes *scopes, Dwarf_Die *function);
// False if it is at the top of its unit.
bool scopes_outer_entry(const struct scopes *scopes, Dwarf_Die *function, Dwarf_Die *ret);
