// Readies a file for libdw, which would inflate every debug section that it knows, with zlib alone.
#pragma once

#include "symcache/elf_file.h"

enum debug_need {
	NEED_FRAMES = 1,
	NEED_ENTRIES = 2,
	NEED_LINES = 4,
};

// Inflates the sections that `needs` call for, and hides the others from all users of `file`.
// False if one could not be inflated.
bool debug_sections_prepare(struct elf_file *file, unsigned needs);
// Inflated, once libdw has opened the prepared file. NULL if it is absent or hidden.
Elf_Data *debug_section_data(const struct elf_file *file, const char *part);
