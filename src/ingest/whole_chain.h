// Two kinds of sample have their user frames outside their call chain. These give them a new chain
// from `arena`, with the kernel's frames and then the user's.
#pragma once

#include "base/arena.h"
#include "ingest/format/sample.h"

// `frames` is the sample's CALLCHAIN_DEFERRED record, or NULL if it never came. The chain then
// keeps its marker, which tells that frames are missing.
void whole_chain_from_deferred(struct sample *sample, const struct record *frames,
			       struct arena *arena);
// For `perf record --call-graph lbr`, where the branch stack holds the calls in progress.
void whole_chain_from_branches(struct sample *sample, struct arena *arena);
