// Where DWARF says that variables are: those of one function, and the static ones of one unit.
// Threads: for the one that holds the handle.
#pragma once

#include <elfutils/libdw.h>

#include "arch/data_instruction.h"
#include "base/vector.h"
#include "symcache/symbols/demangle.h"

#define FROM_CFA (NO_BASE + 1) // As a base: the canonical frame address.

// One variable, or a piece of it, over one range of code.
struct variable {
	Dwarf_Die type;
	Dwarf_Die scope; // If the range is everything, the variable is there only within this.
	uint64_t start, end;
	bool is_in_memory; // At base + displacement. Else that sum is its value.
	uint64_t displacement;
	uint64_t piece_offset,
		piece_size; // In the variable. The size is UINT64_MAX if it is whole.
};

// A zeroed one is empty.
struct variables {
	VECTOR(struct variable) by_base[FROM_CFA + 1];
	VECTOR(Dwarf_Die) declared; // Those that another unit defines.
};

void variables_read_function(struct variables *variables, Dwarf_Die *function);
// Only those with NO_BASE, and the declared ones.
void variables_read_unit(struct variables *variables, Dwarf_Die *unit);
void variables_deinit(struct variables *variables);

bool variable_is_live(struct variable *variable, uint64_t address);
// The type of the declared variable whose symbol has this demangled name.
bool variables_find_declared(const struct variables *variables, struct demangler *demangler,
			     const char *name, Dwarf_Die *ret);
