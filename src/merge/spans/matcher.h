// A span is the time from one event to another on the same thread. The matcher pairs them up:
//
//     chunk, in time order ─► marks ─► pairs that are sure ─────────────► log ─► replay
//                                  └─► the other marks ─► join, in order ──┘
//
// So the serial step sees a few marks for each thread and chunk. Spans wait in a log that overflows
// to disk, because a loss of records may be reported long after the spans that it puts in doubt.
// Threads: a lane is its worker's alone while the pipeline runs. Summaries are joined one at a
//   time, while the workers go on. The rest is for while the pipeline stands.
// Ownership: the matcher owns its lanes.
#pragma once

#include "base/buffer.h"
#include "ingest/chunk.h"
#include "ingest/header/recording.h"
#include "profile/moment_log.h"

enum span_nesting {
	SPANS_NEST,	  // An exit ends the innermost. Keys are 0.
	SPANS_NEVER_NEST, // An exit must have the key of its enter, or ANY_SPAN_KEY.
	// As SPANS_NEST, but an exit ends the one with its key, and an enter with the key of one
	// that is open only repeats that one.
	SPANS_NEST_BY_KEY,
	// As SPANS_NEST, but longjmp or an exception may leave one, which would take the exit of
	// the span around it. Only the exit of the outermost shows that none did, so none counts
	// before.
	SPANS_MAY_BE_LEFT,
};

#define ANY_SPAN_KEY UINT64_MAX
#define UNCOUNTED_SPAN 0 // The number of one that only takes up its exit.

struct span_matcher;
struct span_lane;

struct span_matcher *span_matcher_create(const struct event_list *events,
					 enum span_nesting nesting);
void span_matcher_destroy(struct span_matcher *matcher);
DEFINE_SCOPED(struct span_matcher, span_matcher_destroy)

// Any thread may, at any time.
struct span_lane *span_matcher_add_lane(struct span_matcher *matcher);

// For every item of a chunk, in order: sees to losses, and to the starts and ends of threads.
void span_lane_note(struct span_lane *lane, const struct chunk_item *item);
// `number` says what the span counts for, in the lane's own numbering.
void span_lane_enter(struct span_lane *lane, const struct origin *origin, uint64_t key,
		     uint32_t number);
// `outcome` is added to the number of the span that it ends, if that counts.
void span_lane_exit(struct span_lane *lane, const struct origin *origin, uint64_t key,
		    uint32_t outcome);
// For one who learns the numbers only at the end of a chunk. `renumber` is asked for each enter.
void span_lane_renumber(struct span_lane *lane,
			uint32_t (*renumber)(const void *context, uint32_t number),
			const void *context);
// Ends the chunk.
void span_lane_summarise(struct span_lane *lane, const struct chunk *chunk, struct buffer *summary);
// In the order of the chunks.
void span_matcher_join(struct span_matcher *matcher, const struct buffer *summary);

struct span_replay {
	struct span_lane *const *lanes;
	size_t lane_count;
	// Runs on the pool, but for one lane on one thread. The period is the span's length.
	void (*take)(void *context, size_t lane, struct moment span);
	// A span without an exit lasts until its thread or the recording ends. Where that end is
	// only estimated, this gives the number that it gets in place of its own. If this is NULL,
	// all spans without an exit are ignored.
	uint32_t (*number_of_estimate)(void *context, size_t lane, uint32_t number);
	bool command_has_exited; // Then the recording's end is no estimate.
	void *context;
};

// Hands out the spans so far, in no order, and warns of those that are left out. `last_time` is
// that of the recording's last record. The matcher can go on afterwards.
void span_matcher_replay(struct span_matcher *matcher, const struct recording *recording,
			 uint64_t last_time, const struct span_replay *replay);
