// In which processes generated code has a frame whenever it calls. V8's always has. The JVM's
// methods have one only with -XX:+PreserveFramePointer. Without it, a chain leaves out all of them
// but the sampled one and those that have called the interpreter, a stub or native code:
//
//	the calls:	Interpreter -> f -> g -> Interpreter -> h -> sampled
//	the chain:	Interpreter ------> g -------------------->  sampled
//
// So it takes that option on the recorded command line, or else chains in which more calls of
// methods lead to other methods alone than to the interpreter. Another compiler's functions must
// show the same, with the code of files in place of the interpreter. Threads: any; it only
// computes.
#pragma once

#include "ingest/header/map_checks.h"
#include "ingest/header/recording.h"
#include "workers/perf_maps/chain_links.h"

// The enum frame_habit of each process with generated code, by pid.
GHashTable *frame_habits_find(struct symcache *cache, const struct chain_links *links,
			      const struct recording *recording);
