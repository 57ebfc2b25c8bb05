// The time of every sample, packed to a few bytes each. All but the first megabytes go to a
// nameless temporary file, so that memory does not grow with the length of a recording.
// Threads: any number add at once, each with a writer of its own. Once all of those have finished,
//   any number may read.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/scope.h"

#define MOMENTS_PER_BLOCK 1024

// One sample, for views with a time axis.
struct moment {
	uint64_t time, period;
	uint32_t number; // Says what ran, in the writer's own numbering.
};

struct moment_log;
struct moment_writer;

struct moment_log *moment_log_create(void);
void moment_log_destroy(struct moment_log *log);
DEFINE_SCOPED(struct moment_log, moment_log_destroy)

// The log owns its writers.
struct moment_writer *moment_writer_create(struct moment_log *log);
void moment_writer_add(struct moment_writer *writer, struct moment moment);
// Ends its work, or a round of it. Readers find `first_number` added to its numbers.
void moment_writer_finish(struct moment_writer *writer, uint32_t first_number);

// A writer's blocks are in its order, and all but the last of a round are full.
size_t moment_log_block_count(const struct moment_log *log);
const struct moment_writer *moment_log_block_writer(const struct moment_log *log, size_t block);
// Reads at most `most` moments from the start of a block, and returns their number.
size_t moment_log_read(const struct moment_log *log, size_t block, size_t most, struct moment *ret);
