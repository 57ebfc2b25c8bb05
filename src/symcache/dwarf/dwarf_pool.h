// libdw handles on one file. A handle fills caches without locks, so a thread borrows one to
// itself. All share one inflated copy of the sections, so a further handle costs next to nothing.
// Threads: any may borrow. Ownership: strings from a handle last as long as the pool.
#pragma once

#include <elfutils/libdw.h>

#include "symcache/common/debug_lack.h"
#include "symcache/dwarf/file_names.h"
#include "symcache/elf/elf_file.h"
#include "symcache/find/context.h"

struct dwarf_pool;

// NULL, and a problem, if the file's DWARF cannot be read.
struct dwarf_pool *dwarf_pool_create(struct symcache_context *context, const struct elf_file *file);
void dwarf_pool_destroy(struct dwarf_pool *pool);
// For files without split units, before other threads have the pool.
void dwarf_pool_drop_descriptor(struct dwarf_pool *pool);

// What all of its units lack.
struct debug_lack dwarf_pool_lack(const struct dwarf_pool *pool);
// Inflated; empty if it is absent. Before other threads have the pool.
struct bytes dwarf_pool_section(const struct dwarf_pool *pool, const char *stem);

// Those of the file, or of the one that dwz made. They may be inflated only now.
const struct line_sections *dwarf_pool_line_sections(struct dwarf_pool *pool, bool of_dwz_file);

Dwarf *dwarf_pool_borrow(struct dwarf_pool *pool);
void dwarf_pool_return(struct dwarf_pool *pool, Dwarf *dwarf);
