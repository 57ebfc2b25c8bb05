// A function without a frame leaves its caller's frame pointer in the register, so a chain of frame
// pointers goes from it straight to its caller's caller. That return address follows the call which
// made the frame, and so tells who is missing.
// Threads: each worker has its own.
#pragma once

#include "unwind/chains/functions.h"
#include "unwind/sites/frames.h"

struct hidden_callers {
	struct function_table *functions;
	// What was decided for each pair of a function and a return address.
	struct hash_index index;
	VECTOR(struct decision) decisions;
};

void hidden_callers_init(struct hidden_callers *hidden, struct function_table *functions);
void hidden_callers_deinit(struct hidden_callers *hidden);

// Sets the `frame` of a site in user space. Looks nothing up that would move `site`.
void hidden_callers_examine(struct hidden_callers *hidden, struct cached_site *site);

#define MOST_HIDDEN_FRAMES 2

// The last of `frames` has no frame, and the chain goes on with `next`, a return address whose
// mapping has that bias. Appends the caller between them, or a gap, or both. False, with
// nothing appended, if that caller is switching stacks, so that the chain is void from `next` on.
bool hidden_callers_push(struct hidden_callers *hidden, const struct site *next, uint64_t next_bias,
			 struct frames *frames);
