// Made-up recordings whose stacks are written by name:
//
//	given_toy_file("app", "main", "parse");
//	given_toy_samples(.count = 3, .stack = "main;parse");
//	write_recording();
#pragma once

#include "support/command.h"
#include "support/given.h"

// Builds a file with these functions, in this order, and maps it. A later file's names win.
#define given_toy_file(path, ...) add_toy_file(path, STRINGS(__VA_ARGS__))
void add_toy_file(const char *path, const char *const *functions);

// For a name that no assembler takes: adds a function to the default process's JIT map, and returns
// an address in it. The program finds that map WITH_JIT_NAMES.
uint64_t given_jit_function(const char *name);
#define WITH_JIT_NAMES "--symfs", "."

struct toy_samples {
	const char *stack; // Outermost first, with semicolons between.
	unsigned count;
	uint64_t period;
	int32_t tid;
	int event;
};
#define given_toy_samples(...) add_toy_samples(&(struct toy_samples){ __VA_ARGS__ })
void add_toy_samples(const struct toy_samples *samples);

// Makes a thread of the default process.
void given_toy_thread(int32_t tid, const char *name);
