// Records a program with tests/sampler, and reads the true chains that it wrote.
#pragma once

#include "sampler/truth_format.h"
#include "support/command.h"

struct sampling {
	const char *const *argv;
	const char *output;	 // Default: "perf.data".
	unsigned int stack_size; // Default: 8192.
	unsigned int frequency;	 // Default: 4000.
	bool linked_in;		 // The program was compiled with_sampler: preload nothing.
	bool without_truth;	 // For programs in which libgcc's unwinder would hang or crash.
};

// Returns the absolute path of the recording.
#define record_with_sampler(...) sample_program(&(struct sampling){ __VA_ARGS__ })
const char *sample_program(const struct sampling *sampling);

struct true_stack {
	struct truth_sample sample;
	const struct truth_frame *frames;
};

struct truth {
	const struct true_stack *stacks; // In time order.
	size_t count;
};

struct truth read_truth(const char *recording);
