// Reads from a file's DWARF where its functions are written. A function may be declared in another
// unit than its code is in, or in a file that dwz shares, so this keeps its own list of units.
// Threads: any, on a handle that it holds. Ownership: results last as long as the reader.
#pragma once

#include "base/code/declaration.h"
#include "symcache/dwarf/dwarf_pool.h"

struct declaration_reader;

struct declaration_reader *declaration_reader_create(struct dwarf_pool *pool);
void declaration_reader_destroy(struct declaration_reader *reader);

// `entry` is a function or an inlined call. The name of a real function is its symbol's, which
// leaves out less.
const struct declaration *declaration_of_entry(struct declaration_reader *reader, Dwarf *handle,
					       Dwarf_Die entry);
// The line that compilers count the function's lines from; 0 if it is unknown.
uint32_t declaration_line_of_entry(struct declaration_reader *reader, Dwarf_Die entry);
