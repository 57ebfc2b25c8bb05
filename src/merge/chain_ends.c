#include "merge/chain_ends.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/pages.h"
#include "ingest/format/plain_sample.h"
#include "unwind/chains/known_callers.h"

#define FEWEST_SLOTS (1 << 8)
#define MOST_SLOTS (1 << 17)
#define GROWTH 8
#define MOST_END_WORDS 8

struct known_ends {
	struct sample_key key;
	uint8_t before, after; // How many frames the run has on each side. 0 before in a free slot.
	bool has_run;	       // False if the chain breaks off before it.
	uint8_t end;	       // An enum stack_end.
	uint32_t site_ids[MOST_END_FRAMES];
};

// What a key is the hash of.
struct end_words {
	uint64_t scope;
	uint64_t shape; // The event, where the run starts, and whether it has a last and a middle.
	uint64_t words[MOST_END_WORDS];
};

// The addresses of a chain that starts with the sampled one in user space, and is not full.
static bool find_addresses(const struct chunk_item *item, const unaligned_u64 **first,
			   const unaligned_u64 **end)
{
	const struct event *event = item->event;
	struct bytes raw;
	if (!event_has(event, PERF_SAMPLE_CALLCHAIN) ||
	    !plain_sample_fits(event, item->record, &raw) ||
	    record_cpumode(item->record) != PERF_RECORD_MISC_USER)
		return false;
	const unaligned_u64 *chain = plain_sample_chain(event, item->record);
	uint64_t length = chain[-1], limit = event->attr.sample_max_stack;
	*first = chain + 1;
	*end = chain + length;
	return length > 1 && length <= LONGEST_SPLIT_CHAIN && (!limit || length < limit) &&
	       chain[0] == (uint64_t)PERF_CONTEXT_USER &&
	       chain[1] == plain_sample_word(item->record, event->plain.ip, 0);
}

// False if there are too many, or if a marker changes what the others mean.
static inline bool keep_words(struct end_words *ends, size_t *count, const unaligned_u64 *word,
			      const unaligned_u64 *end)
{
	for (; word < end; word++) {
		if (*count == MOST_END_WORDS || *word >= (uint64_t)PERF_CONTEXT_MAX)
			return false;
		ends->words[(*count)++] = *word;
	}
	return true;
}

__attribute__((flatten)) uint32_t *chain_split(const struct known_callers *known,
					       const struct chunk_item *item, uint32_t *room,
					       struct split_chain *ret)
{
	const unaligned_u64 *first, *end;
	ret->run_ids = NULL;
	if (!find_addresses(item, &first, &end))
		return room;
	uint64_t scope = caller_scope(&(struct code_context){ .space = item->task->user }, true);
	const unaligned_u64 *run = first + 1;
	while (run < end && !known_caller_find(known, scope, *run))
		run++;
	uint32_t *ids = room + MOST_END_FRAMES;
	size_t length = 0;
	for (const struct known_caller *caller;
	     run + length < end && (caller = known_caller_find(known, scope, run[length]));)
		ids[length++] = caller->id;

	struct end_words ends;
	ends.scope = scope;
	ends.shape =
		(uint64_t)item->event->index << 32 | (size_t)(run - first) << 2 | MIN(length, 3);
	size_t count = 0;
	if (!keep_words(&ends, &count, first, run + (length > 1)) ||
	    !keep_words(&ends, &count, run + length - (length > 0), end))
		return room;
	XXH128_hash_t hash = XXH3_128bits(&ends, offsetof(struct end_words, words) + 8 * count);
	*ret = (struct split_chain){
		{ hash.high64, (uint32_t)hash.low64 }, run, ids, (uint32_t)length
	};
	return ids + length + MOST_END_FRAMES;
}

static struct known_ends *slot_for(const struct chain_ends *ends, struct sample_key key)
{
	return &ends->slots[key.low & ends->mask];
}

void chain_ends_prefetch(const struct chain_ends *ends, const struct split_chain *chain)
{
	if (chain->run_ids && ends->slots)
		prefetch(slot_for(ends, chain->key));
}

bool chain_ends_recall(const struct chain_ends *ends, const struct split_chain *chain,
		       struct stack *ret)
{
	if (!chain->run_ids || !ends->slots)
		return false;
	const struct known_ends *known = slot_for(ends, chain->key);
	if (known->key.high != chain->key.high || known->key.low != chain->key.low ||
	    !known->before)
		return false;
	uint32_t *ids = chain->run_ids - known->before;
	uint32_t depth = known->before + (known->has_run ? chain->run_length : 0);
	for (unsigned i = 0; i < known->before; i++)
		ids[i] = known->site_ids[i];
	for (unsigned i = 0; i < known->after; i++)
		ids[depth++] = known->site_ids[known->before + i];
	*ret = (struct stack){ .depth = depth, .site_ids = ids, .end = known->end };
	return true;
}

static void grow(struct chain_ends *ends)
{
	g_autofree struct known_ends *old = ends->slots;
	size_t old_count = old ? ends->mask + 1 : 0;
	size_t count = MAX(GROWTH * old_count, FEWEST_SLOTS);
	ends->slots = pages_alloc_zeroed(count * sizeof(*old));
	ends->mask = (uint32_t)count - 1;
	for (size_t i = 0; i < old_count; i++)
		if (old[i].before)
			*slot_for(ends, old[i].key) = old[i];
}

// How many frames come before the run; all, if the stack has nothing of it. 0 if that is in doubt,
// as in recursion, where a hidden caller can look like the run's first.
static uint32_t frames_before_run(const struct split_chain *chain, const struct stack *stack)
{
	uint32_t length = chain->run_length, start = 0, matches = 0;
	bool has_last = false;
	for (uint32_t at = 1; length && at < stack->depth; at++) {
		if (stack->addresses[at] != chain->run[length - 1])
			continue;
		has_last = true;
		if (at >= length &&
		    memcmp(&stack->addresses[at + 1 - length], chain->run, 8 * length) == 0) {
			start = at + 1 - length;
			matches++;
		}
	}
	return !has_last ? stack->depth : matches == 1 ? start : 0;
}

void chain_ends_learn(struct chain_ends *ends, const struct split_chain *chain,
		      const struct stack *stack)
{
	if (!chain->run_ids || stack->end == STACK_AT_LIMIT)
		return;
	uint32_t before = frames_before_run(chain, stack);
	uint32_t run_end = before < stack->depth ? before + chain->run_length : before;
	uint32_t after = stack->depth - run_end;
	if (!before || before + after > MOST_END_FRAMES)
		return;
	if (ends->mask + 1 < MOST_SLOTS && ++ends->stores > ends->mask)
		grow(ends);
	struct known_ends *known = slot_for(ends, chain->key);
	*known = (struct known_ends){ chain->key, (uint8_t)before, (uint8_t)after, run_end > before,
				      .end = (uint8_t)stack->end };
	memcpy(known->site_ids, stack->site_ids, before * sizeof(uint32_t));
	memcpy(known->site_ids + before, stack->site_ids + run_end, after * sizeof(uint32_t));
}
