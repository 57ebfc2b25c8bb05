// What tells of the past of a process that ran before the recording did: the mappings that perf
// found in it. Its start is not recorded, and once it has ended nothing else dates its files.
// Threads: one at a time.
#pragma once

#include "ingest/format/side_band.h"
#include "ingest/header/recording.h"

// A zeroed one knows nothing.
struct attached_process {
	VECTOR(struct mmap_record) code; // By address. Their paths borrow from the recording.
};

// Leaves it empty for a stream.
void attached_process_read(struct attached_process *process, const struct recording *recording,
			   int32_t pid);
void attached_process_deinit(struct attached_process *process);

// It did not start before its program was there. By the wall clock; 0 if that is unknown.
int64_t attached_process_earliest_start(const struct attached_process *process);
// For a perf map that was last written before the recording: whether it puts its code where this
// process has none, or nothing tells it from the map of an earlier process.
bool attached_process_disowns_map(const struct attached_process *process, const char *path);

// Whether the file lies where it would without ASLR.
bool mmap_shows_fixed_layout(const struct mmap_record *file);
