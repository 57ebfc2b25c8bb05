// Reads a profile's moments, with the index of its entry as the number of each.
// Threads: any number may read at once. Ownership: it borrows from the profile.
#pragma once

#include "base/threads/pool.h"
#include "profile/profile.h"

struct moment_reader {
	const struct moment_log *log;
	size_t block_count; // 0 if the profile has no times.
	uint32_t *entry_of_number;
};

struct moment_reader moment_reader_create(struct pool *pool, const struct profile *profile);
void moment_reader_deinit(struct moment_reader *reader);

// Leaves out the moments of entries that the profile has dropped. Returns how many are left.
size_t moment_reader_read(const struct moment_reader *reader, size_t block,
			  struct moment ret[MOMENTS_PER_BLOCK]);
