// `cp -p` writes over a file and sets its mtime back, which only the ctime gives away. But a new
// link moves that too, and perf links each program into its cache. Then the recording has to tell:
//
//	- Sampled addresses lie amid the instructions that the file has now.
//	- Or too few were sampled to say, the recorded command line copies something to that name,
//	  and cp started after the file was mapped.
//
// Threads: one at a time.
#pragma once

#include "ingest/format/side_band.h"
#include "ingest/header/recording.h"

struct overwrites;

struct overwrites *overwrites_create(const struct recording *recording, record_walk *walk);
void overwrites_destroy(struct overwrites *overwrites);

// Whether that has happened to the file of the mapping. The first time that a file's times leave it
// open, this takes a walk over the recording.
bool overwrites_include(struct overwrites *overwrites, const struct mmap_record *mmap,
			const struct file_evidence *evidence, bool has_listed_id);
