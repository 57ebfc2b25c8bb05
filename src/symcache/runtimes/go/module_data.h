// Finds a Go program's function table, and the record (moduledata) that says where its code and
// its trees of inlined calls are. No symbol is needed.
// Threads: any. It uses a libelf handle of its own.
#pragma once

#include "symcache/elf/elf_file.h"
#include "symcache/runtimes/go/table.h"

// Leaves the table empty if there is none that we can read, or nothing tells where its code is.
void go_table_locate(struct go_table *table, const struct elf_file *binary);
