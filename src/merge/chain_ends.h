// Finds the stack of a new call chain without the unwinder. Chains differ mostly in their middle,
// a run of known callers, each of which stands for itself (known_callers.h). All that takes work,
// such as the sampled site and the callers that it hides, follows from the ends alone:
//
//     chain   leaf            a   b c d e   f   thread start   data
//     ends    leaf            a             f   thread start   data
//     stack   leaf   hidden   a   b c d e   f   thread start
//
// So what the unwinder has made of one chain's ends holds for all that have them, in any thread.
// Threads: all workers share `ends`, so each pair of ends is unwound about once.
#pragma once

#include "merge/shared_key_cache.h"
#include "unwind/unwinder.h"

// In words: a marker, and as many frames as the kernel usually allows.
#define LONGEST_SPLIT_CHAIN 128
#define MOST_END_FRAMES 4
// How many site ids a split chain may need room for.
#define SPLIT_CHAIN_ROOM (LONGEST_SPLIT_CHAIN + 2 * MOST_END_FRAMES)

// For a recording of that size, or 0 for a stream. Ends with shared_key_cache_deinit().
void chain_ends_init(struct shared_key_cache *ends, uint64_t recording_size);

struct split_chain {
	struct key key; // Of its ends.
	const unaligned_u64 *run;
	uint32_t *run_ids; // NULL if the chain was not split. There is room on both sides.
	uint32_t run_length;
};

// Splits only the chain of a plain sample in user space. Takes from `room`, and returns the rest.
// Prefetches what is known of the ends.
uint32_t *chain_split(const struct shared_key_cache *ends, const struct known_callers *known,
		      const struct chunk_item *item, uint32_t *room, struct split_chain *ret);

// Gives only `depth`, `site_ids` and `end`, and does not limit the depth.
bool chain_ends_recall(const struct shared_key_cache *ends, const struct split_chain *chain,
		       struct stack *ret);
void chain_ends_learn(const struct shared_key_cache *ends, const struct split_chain *chain,
		      const struct stack *stack);
