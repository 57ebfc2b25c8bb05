// Where programs share no entries, dwz's file holds only strings, and libdw refuses to open it.
#pragma once

#include "symcache/elf/elf_file.h"

// A file in memory that libdw takes: a copy of `strings` as its .debug_str, and a token
// .debug_line.
struct elf_file *strings_file_create(struct bytes strings);
