// The names of the functions that compilation units define outside any namespace, whether or not
// they have code of their own.
// Threads: one adds units, on a handle that it holds; then any may ask. A zeroed one is empty.
// Ownership: the names are borrowed from the handle.
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

struct definitions {
	GHashTable *names;
	bool has_assembly; // Its functions are left out, as assemblers list each alias as one.
};

void definitions_add_unit(struct definitions *definitions, Dwarf_Die *unit);
void definitions_deinit(struct definitions *definitions);

bool definitions_have(const struct definitions *definitions, const char *name);
