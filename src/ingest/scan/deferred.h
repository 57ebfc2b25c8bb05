// With deferred call chains, a sample's chain ends in a cookie. The user's frames come in a record
// of their own when the thread returns from the kernel: much later if it blocks, and perhaps from
// another CPU, which can put that record before the sample in the file.
// Threads: the scan joins those within its segment. Ingest, one thread at a time, joins the rest.
#pragma once

#include "ingest/source/segment.h"

static inline bool sample_is_deferred(const struct sample *sample)
{
	return sample->chain_length >= 2 &&
	       sample->chain[sample->chain_length - 2] == CONTEXT_USER_DEFERRED;
}

// Leaves in `deferred_samples` those that it could not join.
void deferred_join_within(struct segment *segment);

struct deferred_chains;

struct deferred_chains *deferred_chains_create(void);
void deferred_chains_destroy(struct deferred_chains *chains);

// Borrows the segment until it is forgotten, which must happen in the same order. Returns the time
// of the earliest sample that still waits for its frames, or UINT64_MAX.
uint64_t deferred_chains_add(struct deferred_chains *chains, struct segment *segment,
			     uint64_t rounds);
void deferred_chains_forget(struct deferred_chains *chains, const struct segment *segment);
// The samples that were left without, or wait still.
uint64_t deferred_chains_missing(const struct deferred_chains *chains);
