// Writes the perf.data file and its truth, without allocating, as a signal handler must.
// Threads: the caller holds the sampler's lock. A failed write ends the process.
#pragma once

#include "arch.h"
#include "maps.h"
#include "truth_format.h"

#define MAX_STACK_COPY 65000 // A record's size has 16 bits.

struct sampler_settings {
	const char *path;
	uint32_t stack_size; // In whole words.
	uint32_t period_ns;
};

struct capture {
	uint64_t registers[ARCH_REGISTERS];
	const void *stack;
	size_t stack_size;
	struct truth_sample truth;
	struct truth_frame frames[TRUTH_MAX_FRAMES];
};

void writer_open(const struct sampler_settings *settings);
void writer_close(void);

// Each record is of the calling thread, and is stamped later than all before it.
void write_new_thread(void);
void write_thread_name(const char *name);
void write_mapping(const struct mapping *mapping);
void write_sample(struct capture *capture); // Fills in the truth's time and tid.
