// Where a function has given up its frame, a chain of frame pointers skips its caller. A perf map
// has no instructions to tell those places by. So a sampled address counts as one of them, unless
// the other chains of the recording show that it is not:
//
//	the sample, in f:	f <- R
//	a witness:		g <- f <- R	f made a call, so it had its frame, and R calls it
//	a detour:		f <- g <- R	R also leads to it by way of g
//
// It takes a witness and no detour. An address right beside a call needs neither. Samples of f that
// cannot all be in its epilogues are a witness too. If g is f itself, or the function of R, it is
// no detour: the chain then has the same functions and calls, with or without that frame. Threads:
// any; it only computes.
#pragma once

#include "workers/perf_maps/chain_links.h"

struct code_address {
	int32_t pid;
	uint64_t address;
};

// The struct code_address at which chains skip no other function.
GArray *framed_addresses_find(struct symcache *cache, const struct chain_links *links);
bool code_addresses_have(GArray *addresses, struct code_address wanted);
