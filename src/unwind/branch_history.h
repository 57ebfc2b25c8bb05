// A stack that tells how the thread got to the sampled instruction: the target and the source of
// each recorded branch, the latest first, and then the callers that are older than those. Threads:
// each worker has its own.
#pragma once

#include "unwind/unwinder.h"

// A branch of a history. A loop is in it once, and its latest branch tells of the other rounds.
struct folded_branch {
	const struct branch *branch;
	uint32_t loop_length, more_rounds;
	uint32_t cycles_of_rounds;
};

// Leaves out the empty entries and the repeats. `ret` has room for all of the sample's branches.
size_t branch_history_fold(const struct sample *sample, struct folded_branch *ret);
// The site of a branch's source or target.
const struct site *branch_end_site(struct unwinder *unwinder, const struct task_view *task,
				   const struct sample *sample, uint64_t address);

// A zeroed one is ready.
struct branch_history {
	VECTOR(uint64_t) addresses;
	VECTOR(const struct site *) sites;
	VECTOR(uint32_t) site_ids;
	VECTOR(struct folded_branch) branches;
};

void branch_history_deinit(struct branch_history *history);

// `calls` is the sample's own stack, and may be empty. The result holds until the next call, and
// has only its depths, addresses and sites.
struct stack branch_history_of(struct branch_history *history, struct unwinder *unwinder,
			       const struct chunk_item *item, const struct sample *sample,
			       const struct stack *calls);
