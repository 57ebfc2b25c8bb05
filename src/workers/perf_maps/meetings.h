// When an address of a JVM's code was in the samples, and what that proves.
//
// Where a method's addresses are met in the same calls before and after a freeing (freed_code.h),
// the code is the same, or a twin from the same template. The JDK's own classes have no such twins.
// Threads: any; it only computes.
#pragma once

#include "symcache/symcache.h"
#include "workers/perf_maps/freed_code.h"

struct meeting {
	const struct site *site; // NULL if it was not met.
	uint64_t first, last;
	uint64_t first_caller, last_caller; // The next address of the stack at those times, or 0.
	uint64_t markings;		    // In which it was met.
	bool is_code;			    // For sure.
};

// Of one site, or of one method.
struct meeting meetings_join(struct meeting a, struct meeting b);
// Takes those of one method, and the time in which it has its name. Returns that time, with any
// other in which its code is seen to be the same.
struct time_span meetings_widen(struct symcache *cache, const struct meeting *meetings,
				size_t count, struct time_span named);
