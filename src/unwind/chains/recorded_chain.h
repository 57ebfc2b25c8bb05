// The frames that the kernel itself found, by frame pointers or its own unwinder.
#pragma once

#include "base/code/stack_end.h"
#include "ingest/format/sample.h"
#include "ingest/timeline/task_view.h"
#include "unwind/chains/chain_roots.h"
#include "unwind/chains/hidden_callers.h"
#include "unwind/chains/known_callers.h"

struct chain_reading {
	struct site_cache *cache;
	struct hidden_callers *hidden;
	struct known_callers *known;
	struct chain_roots *roots;
	struct map_checks *map_checks; // May be NULL.
	const struct task_view *task;
	const struct sample *sample;
	uint64_t length;   // Of the part of the chain that is read.
	bool has_link;	   // The link register was sampled, and will say who called the leaf.
	bool is_converted; // From a stack copy.
	bool is_whole;	   // It hides no caller, or is to be taken so.
};

// No record has room for as many, but for one whose every function hides its caller.
#define MOST_RECORDED_FRAMES 16384

// Appends the chain's frames, with the callers that it hides, and without those that the code shows
// to be false.
enum stack_end recorded_chain_read(const struct chain_reading *reading, const struct event *event,
				   struct frames *frames, bool *has_user_frames);
