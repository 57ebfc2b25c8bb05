// One ELF file for all the functions of jitdump files, with their names, instructions and lines.
// perf reads generated code only from such files. An address in it equals its offset.
// Threads: one at a time.
#pragma once

#include <sys/stat.h>

#include "base/code/module.h"

struct jit_elf;

struct jit_elf *jit_elf_create(uint16_t elf_machine);
void jit_elf_destroy(struct jit_elf *elf);
DEFINE_SCOPED(struct jit_elf, jit_elf_destroy)

// Returns the offset of the function, which is added if it is new.
uint64_t jit_elf_add(struct jit_elf *elf, const struct module *function);
// The same for a name that stands for code of unknown extent, which is added each time.
uint64_t jit_elf_add_name(struct jit_elf *elf, const char *name, uint64_t size);
bool jit_elf_is_empty(const struct jit_elf *elf);

struct written_elf {
	char *path; // For g_free().
	struct build_id id;
};

// Call it once. The file is named after `pid` and its contents, so it replaces no other.
struct error *jit_elf_write(struct jit_elf *elf, const char *folder, int32_t pid, mode_t mode,
			    struct written_elf *ret);
