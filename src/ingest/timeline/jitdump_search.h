// Finds the jitdump file that a process mapped. docs/recordings.md lists the places in order.
// Threads: one at a time.
#pragma once

#include "base/code/module.h"
#include "ingest/evidence/process_lives.h"

// The file's path here, for g_free(). Else NULL, and `why_not` tells of the first file that was
// turned down, or has only the recorded path if there was none.
char *jitdump_search(const struct recording *recording, struct process_lives *lives,
		     const struct mmap_record *mmap, struct unused_file *why_not);
// Counts it among the files that went unused for the same reason.
void jitdump_warn_of_unused(struct warnings *warnings, struct unused_file file);
