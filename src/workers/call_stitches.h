// Completes the stacks of `perf record --call-graph lbr`. The CPU keeps calls in a ring, where a
// deep stack overwrites its oldest. If the oldest that is left was in the same slot at the thread's
// sample before, the calls beyond it are taken to be the same too. That can be wrong.
// Threads: immutable once made.
#pragma once

#include "ingest/chunk.h"
#include "ingest/header/recording.h"

struct call_stitches;

// Goes through the recording's file. Yields NULL if no event has such stacks with their slots.
struct error *call_stitches_create(const struct recording *recording, struct call_stitches **ret);
void call_stitches_destroy(struct call_stitches *stitches);

// Gives the sample a longer chain, from the chunk's arena, if it has callers beyond its own.
void call_stitches_apply(const struct call_stitches *stitches, const struct chunk_item *item,
			 struct sample *sample);
