// What the parts of waits_create() share: waits.c groups entries, wait_stacks.c spells their
// stacks, chains.c follows them in time, and idleness.c judges them.
#pragma once

#include "base/containers/intern.h"
#include "profile/waits/waits.h"

#define NO_INDEX UINT32_MAX

struct entry_facts {
	enum thread_state state;	     // The one that it began in, so that a wait stays one,
	enum thread_state whole_state;	     // whether or not its wake-up or its end was recorded.
	uint32_t thread, waker_thread, wait; // The last two may be NO_INDEX.
	const char *waker;		     // May be NULL.
	struct wait_stack stack, waker_stack;
};

struct wait_builder {
	const struct profile *profile;
	struct waits *waits;	   // Its lists keep their order until all parts are done.
	struct entry_facts *facts; // By entry.

	struct intern_table names, frames, stacks;
	const struct wait_frame **frame_of_function;
	VECTOR(const struct wait_frame *) draft;
};

// Sets every entry's `stack` and `waker_stack`. Of running code, only the sampled function is kept.
void wait_stacks_spell(struct pool *pool, struct wait_builder *builder);
int wait_stack_compare(struct wait_stack a, struct wait_stack b);

// Joins equal names, and sorts them.
void name_list_settle(name_list *list);
int name_list_compare(const name_list *a, const name_list *b);

// By the names of its frames.
bool wait_is_for_lock(const struct wait *wait);
bool stack_sends_signal(struct wait_stack stack);
// As far as the wait itself tells. Its waiters and endings are settled.
enum idleness idleness_of(const struct wait *wait);

// Fills in chains and the killed, and takes back the idleness of waits that hold others up.
void chains_follow(struct pool *pool, struct wait_builder *builder);
