// One binary, as the tools that optimise it know it: by ELF addresses, raw symbols and linkage
// names, with the lines and discriminators of every instruction. It is opened by its path, as the
// user may have it elsewhere than the recording did.
// Threads: any may call any function but open and close.
// Ownership: results are borrowed, and valid until program_close().
#pragma once

#include "base/code/declaration.h"
#include "base/cursor.h"
#include "base/run/run.h"
#include "symcache/common/compiler_frame.h"
#include "symcache/common/options.h"

struct program_facts {
	const char *path;
	struct build_id build_id;
	uint16_t elf_machine;
	bool has_symbols; // Not just the exported ones.
	bool has_dwarf;
	bool is_from_bolt;
	// LLVM can use discriminators in two other ways than the usual one.
	bool has_pseudo_probes, has_flow_sensitive_discriminators;
};

struct program_function {
	const char *name;
	uint64_t start, size;
	// Of a local symbol: which one of those with its name, from 1 and by address. Else 0.
	uint32_t local_number;
	bool is_stub; // Of the PLT. Its name ends in "@plt".
};

struct program;

// Heeds where `options` say that debug files are.
struct error *program_open(const struct run *run, const struct symcache_options *options,
			   const char *path, struct program **ret);
// Warns of the debug files that could not be used.
void program_close(struct program *program);
DEFINE_SCOPED(struct program, program_close)

const struct program_facts *program_facts(const struct program *program);
// Whether a loader maps its code at that offset, and with that size or a part of it.
bool program_holds_mapping(const struct program *program, uint64_t offset, uint64_t size);
// False if no segment loads that byte.
bool program_address_of(const struct program *program, uint64_t file_offset, uint64_t *elf_addr);
// From that address to the end of the file. Empty if no segment loads it.
struct bytes program_bytes_from(const struct program *program, uint64_t elf_addr);

// By address. None overlap: of aliases, the first in the symbol table stands for all.
const struct program_function *program_functions(const struct program *program, size_t *count);
// One of those, or NULL.
const struct program_function *program_function_at(const struct program *program,
						   uint64_t elf_addr);

// Fills `frames` with the inlined functions, innermost first, and last the real one. It leaves them
// empty if the DWARF does not have the address.
void program_frames(struct program *program, uint64_t elf_addr, struct compiler_frames *frames);
// The name and version of the compiler that made the code there; NULL if unknown.
const char *program_producer(struct program *program, uint64_t elf_addr);
// Where the real function there is written; NULL if unknown.
const struct declaration *program_declaration(struct program *program, uint64_t elf_addr);
// The file of debug data for the code there, such as a .dwo, if it is missing; else NULL.
const char *program_missing_file(struct program *program, uint64_t elf_addr);
