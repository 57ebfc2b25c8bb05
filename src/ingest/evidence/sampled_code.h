// Where the files outside the distribution's folders were sampled, by a walk of its own.
// Threads: one at a time.
#pragma once

#include "ingest/format/side_band.h"
#include "ingest/header/recording.h"

struct sampled_file {
	VECTOR(uint64_t) offsets; // Distinct ones, and only the first hundred or so.
	bool precedes_cp; // That program started after the file was mapped. Takes a whole walk.
};

struct sampled_code;

// If `wanted` is given, the walk ends as soon as that file has all the offsets that are kept.
struct sampled_code *sampled_code_find(const struct recording *recording, record_walk *walk,
				       const struct mmap_record *wanted);
void sampled_code_destroy(struct sampled_code *code);
bool sampled_code_is_whole(const struct sampled_code *code);
// Borrowed. NULL if the walk has not met that file, or has ended before it had all its offsets.
const struct sampled_file *sampled_code_of(const struct sampled_code *code,
					   const struct mmap_record *mmap);
