// A runtime describes code in a way of its own, beside or in place of ELF symbols, DWARF and CFI.
// It may give names, lines, unwind rules and the instructions themselves. To add one, fill in a
// `struct runtime` and list it in runtime.c.
// Threads: one opens a module's `code`; then any may call the other functions, all at once.
// Ownership: names and bytes in the results last until the code is closed.
#pragma once

#include "symcache/cfi/unwind_rule.h"
#include "symcache/common/source_frame.h"
#include "symcache/elf/elf_file.h"
#include "symcache/find/context.h"
#include "symcache/symbols/symbol_table.h"

// An address is the binary's own, as objdump shows it, and without a binary the module's offset.
// The functions after `close` may be NULL. Each is asked once or twice for a site, never per
// sample.
struct runtime {
	// `binary` is NULL for code that no ELF file holds. All arguments outlive the code.
	bool (*owns)(const struct module *module, const struct elf_file *binary);
	void *(*open)(struct symcache_context *context, const struct module *module,
		      const struct elf_file *binary);
	void (*close)(void *code);

	// Where its names come from, if there is no binary.
	struct module_file (*file)(void *code);
	// Asked where the binary has no symbol.
	struct symbol (*find_function)(void *code, uint64_t address);
	// Whether `describe` is to be asked there even if the binary has DWARF.
	bool (*replaces_dwarf)(void *code, uint64_t address);
	// Asked where the binary has no DWARF, if the options call for lines or inlined functions.
	// Appends the inlined functions and then a nameless frame for the real one, or nothing.
	void (*describe)(void *code, uint64_t address, struct symbol function,
			 struct source_frames *frames);
	// Asked before the binary's CFI, which decides if this is false. Never RULE_GENERAL.
	bool (*find_rule)(void *code, uint64_t address, struct symbol function,
			  struct unwind_rule *rule);
	// The instructions from address 0 on, if there is no binary.
	struct bytes (*instructions)(void *code);

	bool rules_omit_fp; // They never say that a function has saved the frame pointer.
};

extern const struct runtime go_runtime, injected_runtime, jitdump_runtime, perf_map_runtime;

// For plain native code, one that has no functions at all.
const struct runtime *runtime_of(const struct module *module, const struct elf_file *binary);
