// Where a binary's calls lead by way of the dynamic linker: the slots of its global offset table
// (GOT), and the functions that it exports.
// Threads: immutable once read.
#pragma once

#include "symcache/elf/elf_file.h"
#include "symcache/symcache.h"

struct linkage;

// `binary` must outlive it. Its libelf handle is not used.
struct linkage *linkage_read(const struct elf_file *binary);
void linkage_destroy(struct linkage *linkage); // Accepts NULL.

// See symcache_link_at() and symcache_export().
bool linkage_link_at(const struct linkage *linkage, uint64_t elf_addr, struct link *ret);
bool linkage_export(const struct linkage *linkage, const char *name, struct link *ret);
// By the functions that it imports.
bool linkage_may_set_signal_handlers(const struct linkage *linkage);
