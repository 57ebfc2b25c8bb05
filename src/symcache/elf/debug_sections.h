// Readies a file for libdw, which would inflate every debug section that it knows, with zlib alone.
#pragma once

#include "symcache/common/problems.h"
#include "symcache/elf/elf_file.h"

enum debug_need {
	NEED_FRAMES = 1,
	NEED_ENTRIES = 2,
	NEED_LINES = 4,
	NEED_PACKAGE = 8,    // The entries of a .dwp file.
	NEED_LOCATIONS = 16, // Of variables.
};

// Inflates the sections that `needs` call for, and hides the others from all users of `file`.
// False if one could not be inflated.
bool debug_sections_prepare(struct elf_file *file, unsigned needs);

struct laziness {
	size_t piece_size;	   // 0 for the default.
	struct problems *problems; // NULL allows no lazy section.
};

// The same, but sections of entries, strings, lines and ranges become lazy (packed/lazy_section.h),
// if they have many pieces. That of ranges gets the file's libelf handle as its alias.
bool debug_sections_prepare_lazily(struct elf_file *file, unsigned needs, struct laziness laziness);
// Makes libelf give out other contents, which are borrowed.
void debug_section_replace(Elf_Scn *section, struct bytes contents);

// These are for a prepared file that libdw has opened. A section may be absent or hidden.
struct bytes debug_section_contents(const struct elf_file *file, const char *stem);
// Gives libdw a copy of the section, for the caller to change; or returns NULL.
Elf_Data *debug_section_edit(struct elf_file *file, const char *stem);
