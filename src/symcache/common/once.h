// Work that the first thread to need it does, while the others wait or help (helping.h). A zeroed
// one is not done yet.
//	if (once_begin(&once)) { ...; once_end(&once); }
// It is one byte, as there is one for every inlined call of a sampled unit.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

enum once_state {
	ONCE_NEW,
	ONCE_RUNNING,
	ONCE_AWAITED,
	ONCE_DONE
};

struct once {
	_Atomic unsigned char state; // Storing ONCE_DONE publishes the work.
};

bool once_claim_or_wait(struct once *once);
void once_end(struct once *once);

static inline bool once_is_done(const struct once *once)
{
	return atomic_load_explicit(&once->state, memory_order_acquire) == ONCE_DONE;
}

static inline bool once_begin(struct once *once)
{
	return !once_is_done(once) && once_claim_or_wait(once);
}
