// When, by the wall clock, a recorded process can have written a file. Perf maps and jitdump files
// are named after a pid, which other processes have had before and will have after.
// Threads: one at a time.
#pragma once

#include "ingest/format/side_band.h"
#include "ingest/header/wall_clock.h"

struct process_lives;

// Borrows both, and may sharpen the clock.
struct process_lives *process_lives_create(const struct recording *recording,
					   struct wall_clock *clock, record_walk *walk);
void process_lives_destroy(struct process_lives *lives);

// For each mapping of a file's code.
void process_lives_note_mmap(struct process_lives *lives, const struct mmap_record *mmap);
// `living` has pointers to pids as its keys.
void process_lives_keep_only(struct process_lives *lives, GHashTable *living);

// For judging a file of the process. Costly evidence is sought only if the file that has `path`
// here calls for it.
struct file_evidence process_lives_evidence(struct process_lives *lives,
					    struct recorded_process process, const char *path);
// The same for the process's perf map. All calls for one process give the first one's answer.
struct file_evidence process_lives_map_evidence(struct process_lives *lives,
						struct recorded_process process, const char *path);
