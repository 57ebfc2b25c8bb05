// ingest: turns the segments of a recording, taken in order, into chunks.
// This is the serial step between the parallel scan and the workers: it sees side-band records and
// a summary of each segment, never single samples.
// Threads: one at a time.
#pragma once

#include "ingest/chunk.h"
#include "ingest/format/record_counts.h"
#include "ingest/header/recording.h"

struct ingest;
struct mmap_record;
struct segment;

struct ingest *ingest_create(const struct recording *recording, enum chunk_order order);
void ingest_destroy(struct ingest *ingest);
// Call it first. Most mappings hold no code, and are dropped unless this asks for them.
void ingest_keep_data_mappings(struct ingest *ingest);
// Call it first too. See mapping_log.h.
struct mapping_log;
void ingest_log_mappings(struct ingest *ingest, struct mapping_log *log);
// `watch` gets each mapping as soon as it is read, which is rounds before its samples go out.
void ingest_watch_mappings(struct ingest *ingest,
			   void (*watch)(void *context, const struct mmap_record *mmap),
			   void *context);

typedef VECTOR(struct chunk *) chunk_list;

// Takes the next scanned segment, and appends the chunks that are now complete to `ready`.
void ingest_add(struct ingest *ingest, struct segment *segment, chunk_list *ready);
// An error once a record has come later than the recording's `lateness` permits.
struct error *ingest_check_lateness(const struct ingest *ingest);
// For a writer that holds no record back, and has been silent since the end of a round: no earlier
// record is on its way, so this appends all chunks.
void ingest_catch_up(struct ingest *ingest, chunk_list *ready);
// There are no more segments: appends the remaining chunks, and adds the warnings.
void ingest_finish(struct ingest *ingest, chunk_list *ready);

// Between these two, the ingest can be asked what it would give if there were no more segments.
// The second takes back all that this did.
void ingest_begin_peek(struct ingest *ingest);
void ingest_end_peek(struct ingest *ingest);
// Appends a chunk for each segment that waits in memory for later rounds. They need no preparing.
void ingest_peek(struct ingest *ingest, chunk_list *ready);

// For a recording without an end: lets go of the names and modules that only ended processes had.
// The caller has given the run a new table of modules, and can destroy the old one afterwards. No
// chunk may exist. Names get new indexes.
void ingest_prune(struct ingest *ingest);

const struct record_counts *ingest_counts(const struct ingest *ingest);
// Of the latest record of any type.
uint64_t ingest_last_time(const struct ingest *ingest);
// Whether perf started a command and saw it exit, whereupon it stopped.
bool ingest_command_has_exited(const struct ingest *ingest);
uint64_t ingest_lost_samples(const struct ingest *ingest, const struct event *event);
// Those that `perf record --filter` dropped on purpose. They are not among the lost.
uint64_t ingest_filtered_samples(const struct ingest *ingest, const struct event *event);
uint32_t ingest_thread_name_count(const struct ingest *ingest);
// The name's text; for a ":TID", the first name that the thread was given later, if any.
const char *ingest_thread_name(const struct ingest *ingest, uint32_t index);
