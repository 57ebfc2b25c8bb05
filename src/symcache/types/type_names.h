// What DWARF's types are called, and the links between them.
// Threads: for the one that holds the handle.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

#define MOST_TYPE_LINKS 32 // Damaged ones may go round in circles.

// That of a variable or member, or the one that a type is made of. False for void.
bool entry_type(Dwarf_Die *die, Dwarf_Die *ret);
// Without typedefs and qualifiers. False for void.
bool type_peeled(Dwarf_Die type, Dwarf_Die *ret);

static inline bool tag_has_members(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static inline bool tag_points(int tag)
{
	return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	       tag == DW_TAG_rvalue_reference_type;
}

// For g_free(), as in "struct node*" or "char[]". `scope` goes before the name, and may be NULL.
char *type_name(Dwarf_Die type, const char *scope);
