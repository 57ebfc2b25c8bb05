// What a thread does with its time, and the frames that tell so in a stack:
//
//     main ─► lock_table ─► futex_wait ─► [sleeping] ─► [woken by writer] ─► main ─► unlock_table
//
// Such a *marker* is the one function of a module of its own, as a gap is. Threads: any.
#pragma once

#include "base/code/module.h"

enum thread_state {
	STATE_RUNNING,
	STATE_RUNNABLE, // It waits for a CPU.
	STATE_SLEEPING,
	STATE_UNINTERRUPTIBLE,
	// Those two with the wait for a CPU that follows, where no record tells when that began.
	STATE_SLEEPING_UNSPLIT,
	STATE_UNINTERRUPTIBLE_UNSPLIT,
	// The same two, for a sleep that outlasts a recording whose end is only estimated.
	STATE_SLEEPING_UNMEASURED,
	STATE_UNINTERRUPTIBLE_UNMEASURED,
	STATE_UNKNOWN, // The recording does not tell.
	STATE_COUNT,
};

static inline bool thread_state_is_blocked(enum thread_state state)
{
	return state >= STATE_SLEEPING && state <= STATE_UNINTERRUPTIBLE_UNMEASURED;
}

static inline bool thread_state_is_unmeasured(enum thread_state state)
{
	return state == STATE_SLEEPING_UNMEASURED || state == STATE_UNINTERRUPTIBLE_UNMEASURED;
}

// These three lead from one form of a sleep to another, and leave all other states as they are.
static inline enum thread_state thread_state_unsplit(enum thread_state state)
{
	return state == STATE_SLEEPING		? STATE_SLEEPING_UNSPLIT
	       : state == STATE_UNINTERRUPTIBLE ? STATE_UNINTERRUPTIBLE_UNSPLIT
						: state;
}

static inline enum thread_state thread_state_unmeasured(enum thread_state state)
{
	return state == STATE_SLEEPING		? STATE_SLEEPING_UNMEASURED
	       : state == STATE_UNINTERRUPTIBLE ? STATE_UNINTERRUPTIBLE_UNMEASURED
						: state;
}

static inline enum thread_state thread_state_at_first(enum thread_state state)
{
	if (state == STATE_SLEEPING_UNSPLIT || state == STATE_SLEEPING_UNMEASURED)
		return STATE_SLEEPING;
	return state != STATE_SLEEPING && thread_state_is_blocked(state) ? STATE_UNINTERRUPTIBLE
									 : state;
}

// As in "waiting for a CPU". Saved profiles hold these words, so they never change.
const char *thread_state_name(enum thread_state state);
// STATE_UNKNOWN for any other text, and for NULL.
enum thread_state thread_state_named(const char *name);

// The names of wakers that are no threads.
#define WAKER_TIMER "[timer]"
#define WAKER_INTERRUPT "[interrupt]"
#define WAKER_SOFTIRQ "[softirq]"
#define WAKER_UNKNOWN "[unknown]"
#define WAKER_NONE "[not woken]" // The sleep outlasts the recording.

// That of STATE_RUNNING stands only for time without a sample: other running stacks have no marker.
const struct module *module_of_state(struct module_table *table, enum thread_state state);
const struct module *module_of_waker(struct module_table *table, const char *name);

// These are also right for a saved profile's modules.
bool module_tells_state(const struct module *module, enum thread_state *ret);
bool module_tells_waker(const struct module *module);
bool module_is_marker(const struct module *module);
