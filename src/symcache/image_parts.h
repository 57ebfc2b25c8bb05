// The parts of an image, and the calls that load them. Private to image.c and image_*.c.
// Threads: any. The fields under a `once` are written inside it, and read only after it.
#pragma once

#include "symcache/common/once.h"
#include "symcache/function_bounds.h"
#include "symcache/image.h"
#include "symcache/runtimes/runtime.h"

// A part waits only for parts above it, so the locks cannot deadlock.
struct image {
	struct symcache_context *context;
	const struct module *module;

	struct once opened;
	struct elf_file *binary; // NULL if there is none.
	struct module_file origin;
	const struct symbol_table *listed; // Symbols that come from no ELF file.
	const struct kallsyms *whole_list;
	uint64_t shift; // From a run-time address to that of the symbols.

	struct once runtime_opened;
	const struct runtime *runtime; // One that gives nothing, for plain native code.
	void *runtime_code;

	struct once debug_file_sought;
	struct elf_file *debug_file;

	struct once original_sought;
	struct image *original; // Reads .debug_frame, symbols and DWARF for all its copies.

	struct once eh_frame_opened, debug_frame_opened;
	struct cfi_table *eh_frame, *debug_frame;

	struct function_bounds bounds;

	struct once symbols_read; // The only user of the files' libelf handles.
	struct elf_file *mini_debug_info;
	struct symbol_table symbols, stubs;

	struct once linkage_read;
	struct linkage *linkage;

	struct once debug_info_opened;
	struct debug_info *debug_info;

	struct once accesses_opened;
	struct access_reader *accesses;
};

// Then its offsets are those of the file. In other code, `shift` turns them into addresses.
static inline bool image_is_mapped_file(const struct image *image)
{
	return image->module->kind == MODULE_FILE || image->module->kind == MODULE_VDSO;
}

// Files may be NULL. Call image_binary() before those that follow it.
const struct elf_file *image_binary(struct image *image);
const struct elf_file *image_debug_file(struct image *image);
const struct elf_file *image_dwarf_file(struct image *image); // Only with a binary.
uint16_t image_machine(const struct image *image);

const struct runtime *image_runtime(struct image *image);
struct image *image_original(struct image *image);
// The address by which the image's symbols and DWARF know `offset`.
bool image_address_of(struct image *image, uint64_t offset, uint64_t *address);

const struct symbol_table *image_symbols(struct image *image);
struct symbol image_symbol_at(struct image *image, uint64_t address);
// By the unwind table. Its size is 0 if that knows none.
struct symbol image_nameless_function_at(struct image *image, uint64_t address);
