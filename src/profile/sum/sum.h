// Adds profiles up. The content of the result depends neither on their order nor on their grouping,
// and nothing in it repeats: no two entries, locations, label sets or texts are equal.
// Threads: only the pool's creator. Ownership: the sum copies what its entries use.
#pragma once

#include "base/run/run.h"
#include "profile/sum/part.h"

struct sum_options {
	// Of these the sum has those that all of its parts have. Hosts and files that it does not
	// have become LABEL_MERGED.
	unsigned needs; // Of enum profile_needs.
	struct dimension_list dimensions;
	bool is_for_saving; // Modules lose what holds only on this machine.
};

struct profile_sum;

struct profile_sum *profile_sum_create(const struct run *run, const struct sum_options *options);
void profile_sum_destroy(struct profile_sum *sum);
DEFINE_SCOPED(struct profile_sum, profile_sum_destroy)

// Leaves the part fit only to be destroyed. Its origins are the ledger's business.
void profile_sum_add(struct profile_sum *sum, struct profile_part *part);
// Once only. The caller owns the result.
struct profile_part profile_sum_finish(struct profile_sum *sum);
