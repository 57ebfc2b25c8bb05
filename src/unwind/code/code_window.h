// The instructions around an address, for questions that must not depend on knowing where the
// function starts. Decoding starts blindly; x86 code falls into step within a few instructions.
#pragma once

#include "arch/arch.h"
#include "symcache/symcache.h"

#define CODE_WINDOW_MOST_BYTES 1024

struct code_window {
	struct placed_instruction {
		uint64_t offset; // In the module.
		struct instruction is;
	} * items;
	size_t count;
	size_t middle; // The one that holds the address.
};

// Reaches `reach` bytes to each side. NULL if the code cannot be read.
struct code_window *code_window_create(struct symcache *cache, const struct arch *arch,
				       const struct module *module, uint64_t offset, size_t reach);
void code_window_destroy(struct code_window *window);
DEFINE_SCOPED(struct code_window, code_window_destroy)

// `count` if a direct jump or branch leaves the window.
size_t code_window_target(const struct code_window *window, size_t index);
// The first of the instructions that lead to `index` without a branch or a call.
size_t code_window_run_start(const struct code_window *window, size_t index);

struct reachable {
	bool items[CODE_WINDOW_MOST_BYTES + 1]; // By index; at `count`, anything outside.
};

// What can run from `first` on, itself included. Ways end at the instructions that `is_last` picks,
// if it is given.
struct reachable code_window_reachable(const struct code_window *window, size_t first,
				       bool (*is_last)(const struct instruction *));
// Whether no way from `first` returns or jumps away.
bool code_window_is_dead_end(const struct code_window *window, size_t first);
