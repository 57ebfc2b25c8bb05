// Tells from the kernel's frames what an interrupt was, and where the code that it interrupted
// begins.
#pragma once

#include "profile/profile.h"
#include "symcache/symcache.h"

struct interrupt {
	const char *name; // WAKER_TIMER, WAKER_SOFTIRQ or WAKER_INTERRUPT.
	uint16_t depth;	  // This many frames are its own: 0 if their names do not tell.
};

struct interrupt interrupt_at(struct symcache *cache, const struct profile_entry *place,
			      bool is_soft);
