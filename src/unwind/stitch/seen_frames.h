// The frames that one worker has seen in the threads' stacks, each with its place on the stack and
// what lay beyond it: a prefix tree, from the outermost frame that a sample reached.
// Threads: one worker adds; once all have finished, any thread may read.
#pragma once

#include "base/arena.h"
#include "base/containers/hash_index.h"
#include "base/vector.h"
#include "ingest/format/sample.h"
#include "unwind/sites/stack.h"

struct placed_frame {
	const struct site *site;
	uint64_t address, stack_pointer;
	int32_t pid, tid;
};

struct seen_frame {
	struct placed_frame frame;
	const struct seen_frame *caller; // NULL if the samples reached no further.
	uint32_t samples;		 // Stops at UINT32_MAX.
	bool is_interrupted;
	bool is_whole; // Its callers lead to the thread's first frame, or it is that.
};

struct seen_frames {
	struct hash_index index;
	VECTOR(struct seen_frame *) all;
	struct arena arena;
};

struct seen_frames *seen_frames_create(void);
void seen_frames_destroy(struct seen_frames *seen_frames);
void seen_frames_add(struct seen_frames *seen_frames, const struct origin *origin,
		     const struct stack *stack);

static inline bool placed_frames_equal(const struct placed_frame *a, const struct placed_frame *b)
{
	return a->stack_pointer == b->stack_pointer && a->address == b->address &&
	       a->site == b->site && a->pid == b->pid && a->tid == b->tid;
}

static inline uint32_t placed_frame_hash(const struct placed_frame *frame)
{
	return hash_u64((frame->stack_pointer << 24) + frame->address * 3 + (uint32_t)frame->tid);
}
