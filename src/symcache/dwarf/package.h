// A DWARF package (.dwp), which libdw reads only from 0.191 on. Each unit that is asked for becomes
// a small file in memory, which any libdw takes for plain DWARF.
// Threads: any, with a skeleton from a handle that it holds; a lock guards the rest.
// Ownership: results last as long as the package.
#pragma once

#include <elfutils/libdw.h>

#include "symcache/elf/elf_file.h"

struct package;

// `program` has the skeletons, is prepared for libdw, and must outlive the result. NULL if there is
// no package at `path`. `*is_whole` is cleared if it is damaged.
struct package *package_open(const char *path, const struct elf_file *program, bool *is_whole);
void package_close(struct package *package); // Accepts NULL.

// These two accept NULL. The root of the skeleton's unit is on a handle that goes with the
// skeleton's: it is for the thread that holds that one.
bool package_find_unit(struct package *package, Dwarf_Die *skeleton, Dwarf_Die *root);
// The reverse. False if `root` is not from the package.
bool package_find_skeleton(struct package *package, Dwarf_Die *root, Dwarf_Die *skeleton);
