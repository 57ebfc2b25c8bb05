// A stack that tells how the thread got to the sampled instruction: the target and the source of
// each recorded branch, the latest first, and then the callers that are older than those. Threads:
// each worker has its own.
#pragma once

#include "unwind/unwinder.h"

// A zeroed one is ready.
struct branch_history {
	VECTOR(uint64_t) addresses;
	VECTOR(const struct site *) sites;
	VECTOR(uint32_t) site_ids;
	VECTOR(const struct branch *) branches;
};

void branch_history_deinit(struct branch_history *history);

// `calls` is the sample's own stack, and may be empty. The result holds until the next call, and
// has only its depths, addresses and sites.
struct stack branch_history_of(struct branch_history *history, struct unwinder *unwinder,
			       const struct chunk_item *item, const struct sample *sample,
			       const struct stack *calls);
