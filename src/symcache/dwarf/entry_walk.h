// Runs through all the entries of a compilation unit to find the few that have code. libdw's own
// walk takes a lock for each entry, and reads an entry again for each one above it; this one works
// out once how to skip each kind of entry, and is ten times as fast.
// Threads: for the one that holds the unit's handle.
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

struct code_entry {
	Dwarf_Off offset;
	int tag; // DW_TAG_subprogram or DW_TAG_inlined_subroutine.
};

// Gets the label of the nearest such entry around `entry`, and returns the label for this one.
typedef uint64_t code_entry_visitor(void *context, struct code_entry entry, uint64_t outer_label);

// Visits functions that have addresses, and all inlined calls. False tells of damage.
bool entry_walk(Dwarf_Die *unit, code_entry_visitor *visit, void *context, uint64_t unit_label);
