// An image is the contents of a module. Each part is loaded when it is first needed: a rule takes
// only the binary's .eh_frame, and a name without inlines or lines takes no DWARF.
// Threads: any. Each part is loaded once, by the first thread that needs it, and is immutable
// after. Offsets are the module's, and for return addresses already one byte back.
#pragma once

#include "symcache/dwarf/debug_info.h"
#include "symcache/symbols/symbol_table.h"
#include "symcache/symcache.h"
#include "symcache/types/data_type.h"

struct image;

// Opens nothing yet.
struct image *image_create(struct symcache_context *context, const struct module *module);
void image_destroy(struct image *image);

struct unwind_rule image_rule(struct image *image, uint64_t offset);
bool image_has_open_table(const struct image *image); // An indexed .eh_frame. Opens nothing.
// The caller ends a row that it got with cfi_row_deinit().
bool image_cfi_row(struct image *image, uint64_t offset, struct cfi_row *row);
bool image_is_go(struct image *image);
bool image_read(struct image *image, uint64_t offset, void *out, size_t size);
bool image_instructions(struct image *image, uint64_t offset, void *out, size_t size);
bool image_place(struct image *image, uint64_t offset, struct code_place *ret);
struct module_file image_file(struct image *image);
struct module_debug_data image_debug_data(struct image *image);

void image_load_symbols(struct image *image);
struct function_extent image_function_extent(struct image *image, uint64_t offset);
struct function_extent image_code_extent(struct image *image, uint64_t offset);
struct data_symbol image_data_symbol(struct image *image, uint64_t offset, int64_t distance);
struct data_access image_data_access(struct image *image, uint64_t offset);
bool image_link_at(struct image *image, uint64_t offset, struct link *ret);
bool image_export(struct image *image, const char *name, struct link *ret);
bool image_may_handle_signals(struct image *image, uint64_t offset);
// NULL if there is none, or if the options call for no DWARF.
struct debug_unit *image_find_unit(struct image *image, uint64_t offset);
struct debug_lack image_debug_lack(struct image *image, uint64_t offset);
// The same by the address of a symbol, and whatever the options are.
struct debug_unit *image_unit_at(struct image *image, uint64_t elf_addr);
// One allocation, for g_free().
struct site_names *image_names(struct image *image, uint64_t offset);
// The same. From this offset up to `end`, all that are in no unit have these names.
struct site_names *image_names_and_end(struct image *image, uint64_t offset, uint64_t *end);
