// Asks the symbol cache about addresses, with no recording in between.
#pragma once

#include "support/command.h"
#include "symcache/symcache.h"

struct symbolizer {
	struct run *run;
	struct symcache *cache;
};

// Takes the fields of struct symcache_options.
#define new_symbolizer(...) symbolizer_create(&(struct symcache_options){ __VA_ARGS__ })
struct symbolizer *symbolizer_create(const struct symcache_options *options);

// Takes the fields of struct module.
#define new_module(...) module_copy(&(struct module){ __VA_ARGS__ })
const struct module *module_copy(const struct module *module);
// The file as a recording with build ids has it.
const struct module *module_of_file(const char *path);
struct build_id build_id_from_hex(const char *hex);

// The offset in the file of an address, or of a symbol's.
uint64_t offset_of_address(const char *path, uint64_t elf_addr);
uint64_t offset_of_symbol(const char *path, const char *symbol);

// As in "inner a.h:3 < outer a.c:9", with "?" for no name, and the places only if known.
const char *names_at(struct symbolizer *symbolizer, const struct module *module, uint64_t offset);
// One a line.
const char *warnings_of(struct symbolizer *symbolizer);

// At addresses all over `path`'s code, inline chains and lines must be those that llvm-symbolizer
// finds in `reference`, and some must be in inlined functions.
void assert_names_match_llvm(const char *path, const char *reference);
