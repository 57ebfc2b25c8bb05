// A segment: a stretch of a source's bytes, and the index that the scan made of its records.
// Threads: the worker that read it scans it, then ingest has it alone. Once chunks are cut from it
//   it is immutable; they share it, and the last one frees it.
#pragma once

#include "base/arena.h"
#include "base/reference.h"
#include "ingest/format/record_counts.h"
#include "ingest/format/sample.h"
#include "ingest/source/gaps.h"
#include "ingest/timeline/change.h"

#define NO_EVENT UINT16_MAX
#define NOT_SETTLED UINT32_MAX

struct record_ref {
	// What orders it: its timestamp, 0 if it has none, or its position if the recording has
	// none. Never UINT64_MAX.
	uint64_t time;
	uint32_t offset;  // From the segment's `data`.
	uint32_t task;	  // An index into `tasks`, unless `event` is NO_EVENT.
	uint32_t settled; // An index into `settled`, or NOT_SETTLED.
	uint16_t event;	  // The one whose layout the record has.
	uint16_t cpu;	  // Cut short, as it only groups records.
};
_Static_assert(sizeof(struct record_ref) == 24, "there is one for every record");

struct segment_task {
	struct task_id id;
	uint64_t first_time, last_time;
};

// The part of a sample that depends on other records. The scan starts it and ingest completes it.
struct settled {
	const struct event *event; // The one that is credited; NULL if it is unknown.
	uint64_t counter_id;
	uint64_t time;		// The sample's, but never one that is made up.
	uint64_t sample_period; // What the record itself gives as its period.
	int32_t tid;
	bool is_counter, is_repeat;
	uint64_t period; // A counter's value until it is settled. 0 makes no sample.
	const struct record *user_frames; // Of a deferred chain, once they are found.
};

struct deferred_sample {
	int32_t tid;
	uint64_t time, cookie;
	uint32_t first_settled, end_settled;
};

// A thread went back to user space, or it ended.
struct thread_return {
	int32_t tid;
	uint64_t time, cookie;
	const struct record *frames; // NULL if it ended.
};

struct record_place {
	uint64_t position;
	uint32_t type;
};

struct segment {
	reference_count references;
	struct source *source;
	const uint8_t *data;
	uint64_t position;
	size_t size;	 // The records that start in this many bytes belong to the segment.
	size_t readable; // The last of them may reach this far.
	size_t capacity; // Of a buffer that holds it.

	// The walk from record to record. A mapped segment does not know where its first record
	// starts: the scan guesses, and ingest checks the guess against the segment before.
	bool is_guessed;
	size_t first, end; // Of the first record, and of the one after the last.
	bool ends_in_gap;  // Then `end` is where the search for the next record goes on.
	VECTOR(struct gap) gaps;

	// `items` is NULL while the index is put aside.
	VECTOR(struct record_ref) records;   // In the order that chunks will have.
	VECTOR(struct change) changes;	     // By time. Ingest takes them.
	VECTOR(struct record_ref) side_band; // Others that ingest needs, in file order.
	VECTOR(struct segment_task) tasks;
	VECTOR(struct settled) settled; // In file order.
	VECTOR(struct deferred_sample) deferred_samples;
	VECTOR(struct thread_return) returns; // By thread and time.
	struct arena copies;		      // Of records; only ingest adds to it.
	struct record_counts counts;
	struct record_place first_malformed;   // Valid if `counts` has any.
	uint64_t first_sample_time, last_time; // UINT64_MAX and 0 if there is none.

	bool is_mapped, is_paged_out;
};

// Without a `source`, the bytes are borrowed.
struct segment *segment_create(struct source *source, const uint8_t *data, size_t size,
			       uint64_t position);
struct segment *segment_ref(struct segment *segment);
void segment_unref(struct segment *segment);
// Drops the index, so that the segment can be scanned again.
void segment_clear_index(struct segment *segment);

static inline const struct record *segment_record(const struct segment *segment,
						  const struct record_ref *ref)
{
	return (const struct record *)(segment->data + ref->offset);
}

// One of at most this size has no room for a stack. Most are samples of tracepoints.
#define SMALL_RECORD 160
