// Where the files outside the distribution's folders were sampled, by a walk of its own.
// Threads: one at a time.
#pragma once

#include "ingest/format/side_band.h"
#include "ingest/header/recording.h"

struct sampled_file {
	VECTOR(uint64_t) offsets; // Distinct ones, and only a few hundred.
	bool precedes_cp;	  // That program started after the file was mapped.
};

struct sampled_code;

struct sampled_code *sampled_code_find(const struct recording *recording, record_walk *walk);
void sampled_code_destroy(struct sampled_code *code);
// Borrowed. NULL if the walk has not met that file.
const struct sampled_file *sampled_code_of(const struct sampled_code *code,
					   const struct mmap_record *mmap);
