// An ELF file that is made up in memory, to hand libdw sections that no real file has in that form.
// Ownership: the sections' contents are borrowed.
#pragma once

#include "symcache/elf/elf_file.h"

struct given_section {
	const char *name;
	struct bytes contents; // In the host's byte order. An empty section is left out.
};

struct elf_file *sections_file_create(const struct given_section *sections, size_t count);
