// The files in which a skeleton's split unit may be. `binary` is the path of the skeleton's own.
// Threads: any, on a handle that it holds.
#pragma once

#include <elfutils/libdw.h>

#include "symcache/common/debug_lack.h"
#include "symcache/common/problems.h"

void note_consulted_split_files(const char *binary, Dwarf_Die *skeleton);
struct debug_lack note_missing_split_unit(struct problems *problems, const char *binary,
					  Dwarf_Die *skeleton);
