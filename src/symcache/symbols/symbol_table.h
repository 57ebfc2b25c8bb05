// Symbols by address. All aliases are kept, and one is chosen only when an address asks.
// Threads: one fills and finishes it; then any may search. A zeroed one is empty.
// Ownership: names are borrowed, from `names` or from whatever outlives the table.
#pragma once

#include "base/arena.h"
#include "symcache/common/range_map.h"
#include "symcache/symbols/demangle.h"

struct symbol_traits {
	bool is_unsized : 1; // It ends at the next symbol, if that comes before the given end.
	bool is_untyped : 1;
	bool is_function : 1; // Known to be one, and not a label or data.
	bool is_variable : 1; // Likewise, though it is unsized.
	bool is_weak : 1;
	bool is_global : 1;
	bool is_dynamic : 1; // From .dynsym.
	bool is_local : 1;   // Only the unit that was added last can see it.
};

struct table_symbol {
	const char *name;
	struct symbol_traits traits;
	uint32_t unit; // One more than an index into `units`, or 0.
};

struct symbol_table {
	struct range_map map; // Its items index `symbols`.
	VECTOR(struct table_symbol) symbols;
	VECTOR(const char *) units; // The names of the compilation units that have local symbols.
	struct arena names;
};

struct symbol {
	const char *name; // Not demangled. NULL if none was found.
	uint64_t start, size;
	const char *const *unit;  // Of a symbol that other units cannot see, else NULL.
	bool may_start_elsewhere; // Generated code that has had several places around the address.
	bool is_label;		  // It is only taken to reach the address, for want of another.
	bool is_dynamic;	  // From .dynsym.
};

void symbol_table_deinit(struct symbol_table *table);

// Spares a large table its growing.
void symbol_table_reserve(struct symbol_table *table, size_t more);
void symbol_table_add(struct symbol_table *table, const char *name, uint64_t start, uint64_t end,
		      struct symbol_traits traits);
void symbol_table_add_unit(struct symbol_table *table, const char *name);
void symbol_table_finish(struct symbol_table *table);

struct symbol symbol_table_find(const struct symbol_table *table, struct demangler *demangler,
				uint64_t address);

struct alias {
	const char *name;
	struct symbol_traits traits;
	const struct range *range;
};

// Steps through the symbols of the same extent, `symbol` among them, from a zeroed `alias`.
bool symbol_table_next_alias(const struct symbol_table *table, const struct symbol *symbol,
			     struct alias *alias);
// Searches the whole table.
bool symbol_table_address_of(const struct symbol_table *table, const char *name, uint64_t *address);
