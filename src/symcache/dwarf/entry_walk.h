// Runs through all the entries of a compilation unit to find the few of one kind. libdw's own
// walk takes a lock for each entry, and reads an entry again for each one above it; this one works
// out once how to skip each kind of entry, and is ten times as fast.
// Threads: for the one that holds the handle.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

#include "base/vector.h"

enum entry_choice {
	ENTRIES_OF_FUNCTIONS, // Those that have addresses.
	ENTRIES_WITH_CODE,    // The same, and all inlined calls.
	ENTRIES_OF_SCOPES,    // All functions, and the namespaces and classes that hold anything.
	ENTRY_CHOICE_COUNT,
};

// What a walk has learnt of one unit. Once a walk through all of it has ended, others only read
// this, so that any threads may share it. A zeroed one is empty.
struct entry_shapes {
	VECTOR(struct shape) shapes; // By abbreviation code.
	VECTOR(struct step) steps;
};

static inline void entry_shapes_deinit(struct entry_shapes *known)
{
	g_free(known->shapes.items);
	g_free(known->steps.items);
}

struct walked_entry {
	Dwarf_Off offset;
	int tag;
	bool has_name, has_line;
};

// Gets the label of the nearest visited entry around `entry`, and returns the label for this one.
typedef uint64_t entry_visitor(void *context, struct walked_entry entry, uint64_t outer_label);

// `top` is the root of a unit, or a function, which may be visited itself. False tells of damage.
bool entry_walk(Dwarf_Die *top, struct entry_shapes *known, enum entry_choice choice,
		entry_visitor *visit, void *context, uint64_t top_label);

static inline bool entry_is_chosen(enum entry_choice choice, int tag, bool has_code,
				   bool has_children)
{
	if (choice != ENTRIES_OF_SCOPES)
		return (tag == DW_TAG_subprogram && has_code) ||
		       (tag == DW_TAG_inlined_subroutine && choice == ENTRIES_WITH_CODE);
	return tag == DW_TAG_subprogram ||
	       (has_children && (tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
				 tag == DW_TAG_class_type || tag == DW_TAG_union_type));
}
