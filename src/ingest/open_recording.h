// Opens a recording: reads its header, and sets up the sources of its records.
// Threads: one.
#pragma once

#include "ingest/header/recording.h"

// `path` may be "-", or a folder. The records can be read once.
struct error *recording_open(const struct run *run, const char *path, struct recording **ret);
// The same for an open pipe, which stays open.
struct error *recording_open_pipe(const struct run *run, int fd, const char *name,
				  struct recording **ret);
// For a pass beside the one over `original`, which must outlive it.
struct error *recording_open_again(const struct run *run, const struct recording *original,
				   struct recording **ret);
void recording_destroy(struct recording *recording);
DEFINE_SCOPED(struct recording, recording_destroy)

// Call before the records are read. Either may be NULL. `guest_modules` is the path of a copy of a
// guest's /proc/modules.
struct error *recording_use_files(struct recording *recording, const char *symfs,
				  const char *guest_modules);
// Likewise, for a view that shows nothing before the end. A stream with generated code is then
// stored, so that its perf maps name as much as they do for a file.
void recording_may_wait_for_end(struct recording *recording);
