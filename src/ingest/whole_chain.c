#include "ingest/whole_chain.h"

#include "ingest/format/side_band.h"

// Keeps the first `kept` entries and marks the start of the user's. Returns room for `more`.
static uint64_t *restart_chain(struct sample *sample, uint64_t kept, uint64_t more,
			       struct arena *arena)
{
	uint64_t *chain = ARENA_NEW(arena, uint64_t, kept + 1 + more);
	if (kept)
		memcpy(chain, sample->chain, kept * sizeof(*chain));
	chain[kept] = PERF_CONTEXT_USER;
	sample->chain = chain;
	sample->chain_length = kept + 1 + more;
	return chain + kept + 1;
}

void whole_chain_from_deferred(struct sample *sample, const struct record *frames,
			       struct arena *arena)
{
	uint64_t kept = sample->chain_length - 2; // All but the marker and the cookie.
	struct deferred_record user;
	if (frames && deferred_record_decode(frames, &user))
		memcpy(restart_chain(sample, kept, user.count, arena), user.addresses,
		       user.count * sizeof(uint64_t));
}

void whole_chain_from_branches(struct sample *sample, struct arena *arena)
{
	if (!sample->branch_count)
		return;
	uint64_t marker = 0;
	while (marker < sample->chain_length && sample->chain[marker] != PERF_CONTEXT_USER)
		marker++;
	// The branches are of the sample's moment, but a precise event's chain is of a later one.
	if (!cpumode_is_kernel(sample->cpumode) && sample->ip)
		marker = sample->chain_length = 0;
	// Only the first address of the recorded user part is sure. The last callee can stand in.
	uint64_t leaf = marker + 1 < sample->chain_length    ? sample->chain[marker + 1]
			: cpumode_is_kernel(sample->cpumode) ? sample->branches[0].to
							     : sample->ip;
	uint64_t *user = restart_chain(sample, marker, 1 + sample->branch_count, arena);
	user[0] = leaf;
	for (uint64_t i = 0; i < sample->branch_count; i++)
		user[1 + i] = sample->branches[i].from;
	sample->chain_holds_calls = true;
}
