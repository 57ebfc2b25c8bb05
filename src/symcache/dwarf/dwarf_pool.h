// libdw handles on one file. A handle fills caches without locks, so a thread borrows one to
// itself. All share one inflated copy of the sections, so a further handle costs next to nothing.
// Threads: any may borrow. Ownership: strings from a handle last as long as the pool.
#pragma once

#include <elfutils/libdw.h>

#include "symcache/common/debug_lack.h"
#include "symcache/dwarf/file_names.h"
#include "symcache/dwarf/package.h"
#include "symcache/elf/elf_file.h"
#include "symcache/find/context.h"

struct dwarf_pool;

// NULL, and a problem, if the file's DWARF cannot be read. `with_variables`: libdw can read all
// entries and locations, so no section is lazy.
struct dwarf_pool *dwarf_pool_create(struct symcache_context *context, const struct elf_file *file,
				     bool with_variables);
void dwarf_pool_destroy(struct dwarf_pool *pool);
// For files without split units, before other threads have the pool.
void dwarf_pool_drop_descriptor(struct dwarf_pool *pool);
// For those with split units, likewise. False if the package is damaged.
bool dwarf_pool_open_package(struct dwarf_pool *pool);
struct package *dwarf_pool_package(const struct dwarf_pool *pool); // NULL if there is none.

// What all of its units lack.
struct debug_lack dwarf_pool_lack(const struct dwarf_pool *pool);
// Inflated; empty if it is absent. Before other threads have the pool.
struct bytes dwarf_pool_section(const struct dwarf_pool *pool, const char *stem);

// Those of the file, or of the one that dwz made. They may be inflated only now.
const struct line_sections *dwarf_pool_line_sections(struct dwarf_pool *pool, bool of_dwz_file);

Dwarf *dwarf_pool_borrow(struct dwarf_pool *pool);
void dwarf_pool_return(struct dwarf_pool *pool, Dwarf *dwarf);

// A handle outside any pool, for dwarf_end(). NULL if `file` is, or has no DWARF.
Dwarf *dwarf_handle_open(const struct elf_file *file);
