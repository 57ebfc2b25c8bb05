// Where the function behind a symbol is written: as debug data says, or else as far as the symbol
// table does.
// Threads: any. Ownership: results last as long as the symcache.
#pragma once

#include "symcache/image.h"

// Reads no debug data yet. `symbol` is one of the image's ELF symbols.
const struct declaration *symbol_declaration(struct symcache_context *context, struct image *image,
					     const struct symbol *symbol);
