// A profile says each thing once and then refers to it, so a few bytes can stand for billions of
// frames. Here are the limits on what a file may expand to, by its size; docs/saved-profiles.md
// lists them. Threads: the pool's creator; any, if `pool` is NULL.
#pragma once

#include "base/error.h"
#include "base/threads/pool.h"
#include "profile/sum/part.h"

// For the decoded tables of a file of this size, and as much again for its samples.
uint64_t expansion_most_memory(uint64_t file_size);
struct error *expansion_memory_error(uint64_t file_size);
// For strings that the reader has gone through, each as often as it has.
struct error *expansion_check_text(uint64_t text_bytes, uint64_t file_size);

// Takes no more time than the limits allow, and little memory.
struct error *expansion_check(const struct profile_part *part, struct pool *pool,
			      uint64_t file_size);

// A size, from `file_size` on, at which a file of ours is within the limits. `table_bytes` are
// those of its tables, encoded but not packed.
uint64_t expansion_least_size(const struct profile_part *part, struct pool *pool,
			      uint64_t table_bytes, uint64_t file_size);
