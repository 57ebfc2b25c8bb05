// Gathers what a recording knows of each file that it maps. All mappings of a file get the same
// evidence, and so one module, unless the file was overwritten between them.
// Threads: one at a time.
#pragma once

#include "ingest/format/side_band.h"
#include "ingest/header/wall_clock.h"

struct mapped_files;

// Borrows both, and may sharpen the clock.
struct mapped_files *mapped_files_create(const struct recording *recording,
					 struct wall_clock *clock, record_walk *walk);
void mapped_files_destroy(struct mapped_files *files);
void mapped_files_forget(struct mapped_files *files);
// What is added while this is set is taken back when it is cleared.
void mapped_files_set_provisional(struct mapped_files *files, bool is_provisional);

// Call in the order of time. `has_listed_id` says that the BUILD_ID section has the path.
// `is_final` tells that all later mappings of the file will get the same.
struct file_evidence mapped_files_add(struct mapped_files *files, const struct mmap_record *record,
				      bool has_listed_id, bool *is_final);
