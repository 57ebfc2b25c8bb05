// The DWARF of one binary, read in lazy steps: where its compilation units lie, where the functions
// and lines of one unit lie, where the inlined calls of one function lie, and what one call is.
// Threads: any. Each step is taken once, by the first thread that needs it, and is immutable after.
#pragma once

#include "symcache/common/compiler_frame.h"
#include "symcache/common/debug_lack.h"
#include "symcache/common/source_frame.h"
#include "symcache/dwarf/definitions.h"
#include "symcache/elf/elf_file.h"
#include "symcache/find/context.h"

struct debug_info;
struct debug_unit;

// NULL if it cannot be read. `file` must outlive the result.
struct debug_info *debug_info_open(struct symcache_context *context, const struct elf_file *file);
void debug_info_close(struct debug_info *info);		      // Accepts NULL.
void debug_info_keep_discriminators(struct debug_info *info); // Before other threads have it.

// Reads no DWARF. NULL if no unit holds the address.
struct debug_unit *debug_info_find_unit(const struct debug_info *info, uint64_t elf_addr);
void debug_unit_load(struct debug_unit *unit);
// Loads the unit, which may be NULL.
struct debug_lack debug_info_lack(const struct debug_info *info, struct debug_unit *unit);
// Appends the inlined functions, if wanted, and then a nameless frame for the real function.
void debug_unit_describe(struct debug_unit *unit, uint64_t elf_addr, bool with_inlines,
			 struct source_frames *frames);
// Of the real function at the address, whatever the options are. NULL if there is none.
const struct declaration *debug_unit_declaration(struct debug_unit *unit, uint64_t elf_addr);
// How many functions claim the address, and the name of one. None unless inlines are wanted.
size_t debug_unit_functions_at(struct debug_unit *unit, uint64_t elf_addr, const char **name);

// Appends the inlined functions and then the real one; nothing if none has the address.
void debug_unit_compiler_frames(struct debug_unit *unit, uint64_t elf_addr,
				struct compiler_frames *frames);
// The compiler's name and version; NULL if unknown.
const char *debug_unit_producer(struct debug_unit *unit);

const struct definitions *debug_unit_definitions(struct debug_unit *unit);
// Those of all units of its binary. NULL if reading them would take longer than a whole report.
const struct definitions *debug_unit_all_definitions(struct debug_unit *unit);
