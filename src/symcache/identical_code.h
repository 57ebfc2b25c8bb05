// Linkers (--icf) and compilers (gcc's -fipa-icf, rustc) fold functions whose code is identical.
// Such *twins* have several symbols at one address, as plain aliases do, but an address does not
// tell which of them was called. This tells twins from aliases.
// Threads: any.
#pragma once

#include "symcache/dwarf/debug_info.h"
#include "symcache/symbols/symbol_table.h"

// The symbols at one address, and the file that they are from.
struct shared_code {
	const struct symbol_table *table;
	struct symbol symbol; // The one that would be shown.
	struct demangler *demangler;
	bool linker_can_fold;
};

enum twins {
	TWINS_NO,
	TWINS_YES,
	// The symbols leave a doubt, which debug data can settle.
	TWINS_UNLIKELY,
	TWINS_LIKELY,
};

enum twins twins_by_symbols(const struct shared_code *code);
// `unit` is the one that holds the code, or NULL.
bool twins_by_debug_data(const struct shared_code *code, enum twins doubt, struct debug_unit *unit);
// The symbol of the twin whose inlined calls and lines `unit` gives; NULL if that is uncertain.
const char *twin_described(const struct shared_code *code, struct debug_unit *unit);
