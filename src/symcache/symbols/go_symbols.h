// The function table of Go's runtime, which stays when a program is stripped.
#pragma once

#include "base/cursor.h"
#include "symcache/symbols/symbol_table.h"

// `section` is .gopclntab, and holds the names. Adds nothing unless it is of Go 1.18 or later, and
// says where the code starts.
void go_symbols_add(struct symbol_table *table, struct bytes section);
