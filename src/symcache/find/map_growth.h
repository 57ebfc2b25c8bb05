// The lines that a compiler which still runs has added to its perf map since that was read, in
// place or in a copy that it renamed over the map.
// Threads: any; a lock guards it. Ownership: names last until map_growth_destroy().
#pragma once

#include "base/code/undated_code.h"

struct map_growth;

// `path` is borrowed. The first `size` bytes of that file are known already.
struct map_growth *map_growth_create(const char *path, uint64_t inode, size_t size);
void map_growth_destroy(struct map_growth *growth);

// Reads what is new. False if none of the added lines holds the address.
bool map_growth_find(struct map_growth *growth, uint64_t address, struct code_piece *ret);
