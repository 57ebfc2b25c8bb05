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

#define MOST_HIDDEN_FRAMES 2

// What the code says of the step from a function without a frame to the chain's next word. Code
// that keeps no frames may use the register for data, and the kernel then follows that.
enum chain_step {
	STEP_PROVEN,	// The call before that word leads to the function, or it is of the same
			// module.
	STEP_POSSIBLE,	// It may.
	STEP_FALSE,	// The word is data, or was left on the stack by an earlier call.
	STEP_SWITCHING, // The caller is switching stacks.
};

// For a callee whose code we lack, and a `next` whose code we have. Generated code is suspected if
// the call there cannot have led straight to it. A missing file always is, but for the call of
// main().
bool hidden_callers_suspects_any(struct hidden_callers *hidden, const struct site *callee,
				 const struct cached_site *next);

// The last of `frames` has no frame, as `state` says, and the chain goes on with `next`, whose
// mapping has that bias. Appends the caller between them, or a gap, or both; or nothing, if the
// chain is void from `next` on.
enum chain_step hidden_callers_push(struct hidden_callers *hidden, enum frame_state state,
				    const struct cached_site *next, uint64_t next_bias,
				    struct frames *frames);
