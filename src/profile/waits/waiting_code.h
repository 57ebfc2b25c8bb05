// Every wait ends in the scheduler, by way of the same few system calls. This finds the code that
// waited instead.
#pragma once

#include "base/code/thread_state.h"
#include "base/threads/pool.h"
#include "profile/profile.h"

static inline enum thread_state profile_state(const struct profile *profile,
					      const struct profile_entry *entry)
{
	return thread_state_named(profile_label(profile, &entry->labels, DIMENSION(STATE)).text);
}

// Whether its stack has a marker. Its leaf is then the code that waited, however deep that lies.
bool entry_is_wait(const struct profile *profile, const struct profile_entry *entry);

// Whether its stack starts with the marker of an unmeasured sleep. Off-CPU time has no other sign.
bool entry_is_unmeasured(const struct profile *profile, const struct profile_entry *entry);

// For wall-clock time, once functions have names. Takes the scheduler's frames out of the stacks of
// waits and wakers, and makes the code that waited each wait's leaf.
void profile_find_waiting_code(struct pool *pool, struct profile *profile);

// Else it goes by its address.
bool function_has_symbol(const struct profile_function *function);
// Whether it is of the C library or a language's runtime, through which any code waits.
bool function_is_of_runtime(const struct profile_function *function);
// Whether it is that, or has a name which only says that it waits.
bool function_is_passed_over(const struct profile_function *function);
