#include "merge/chain_ends.h"

#include "ingest/format/plain_sample.h"
#include "unwind/chains/known_callers.h"

#define MOST_END_WORDS 8
#define BYTES_PER_NEW_ENDS 512 // Few enough for a compressed recording too.

// A value of the cache.
union known_ends {
	struct {
		// It begins with those after the run, and ends with those before. So a copy of the
		// whole on each side of the run puts all in place.
		uint32_t site_ids[MOST_END_FRAMES];
		uint8_t before, after; // How many frames the run has on each side.
		bool has_run;	       // False if the chain breaks off before it.
		uint8_t end;	       // An enum stack_end.
	};
	struct shared_value value;
};
_Static_assert(sizeof(union known_ends) == sizeof(struct shared_value), "the value holds it all");

// Of a key's words.
enum {
	PLACE_OF_SHAPE,
	PLACE_OF_HEAD = PLACE_OF_SHAPE + 2,
	PLACE_OF_TAIL = PLACE_OF_HEAD + MOST_END_WORDS,
};

void chain_ends_init(struct shared_key_cache *ends, uint64_t recording_size)
{
	shared_key_cache_init(ends, (recording_size ?: UINT64_MAX) / BYTES_PER_NEW_ENDS);
}

// The addresses of a chain that starts with the sampled one in user space.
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
	uint64_t length = chain[-1];
	*first = chain + 1;
	*end = chain + length;
	return length > 1 && length <= LONGEST_SPLIT_CHAIN &&
	       chain[0] == (uint64_t)PERF_CONTEXT_USER &&
	       chain[1] == plain_sample_word(item->record, event->plain.ip, 0);
}

// As key_words(). False if there are too many, or if a marker changes what the others mean.
static inline bool add_words(key_sum *sum, const uint64_t *salts, const unaligned_u64 *words,
			     size_t count)
{
	if (count > MOST_END_WORDS)
		return false;
	for (size_t first = 0, end = count; first < end; first++, salts += 2) {
		end--;
		if (MAX(words[first], words[end]) >= (uint64_t)PERF_CONTEXT_MAX)
			return false;
		*sum += key_pair(salts, words[first], words[end]);
	}
	return true;
}

// Near the limit, it takes the exact length to tell whether a chain is full.
static inline uint64_t length_that_matters(const struct event *event, uint64_t frames)
{
	uint64_t limit = event->attr.sample_max_stack ?: UINT64_MAX;
	return frames + 1 >= MIN(limit, LONGEST_SPLIT_CHAIN - 1) ? frames : 0;
}

__attribute__((flatten)) uint32_t *chain_split(const struct shared_key_cache *ends,
					       const struct known_callers *known,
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

	const unaligned_u64 *tail = run + length - (length > 0);
	size_t head_count = (size_t)(run - first) + (length > 1), tail_count = (size_t)(end - tail);
	uint64_t shape = (uint64_t)item->event->index << 32 |
			 length_that_matters(item->event, (size_t)(end - first)) << 24 |
			 head_count << 16 | tail_count << 8 | MIN(length, 3);
	key_sum sum = key_pair(ends->salts + PLACE_OF_SHAPE, scope, shape);
	if (!add_words(&sum, ends->salts + PLACE_OF_HEAD, first, head_count) ||
	    !add_words(&sum, ends->salts + PLACE_OF_TAIL, tail, tail_count))
		return room;
	*ret = (struct split_chain){ key_of_sum(sum), run, ids, (uint32_t)length };
	shared_key_cache_prefetch(ends, ret->key);
	return ids + length + MOST_END_FRAMES;
}

bool chain_ends_recall(const struct shared_key_cache *ends, const struct split_chain *chain,
		       struct stack *ret)
{
	union known_ends known;
	if (!chain->run_ids || !shared_key_cache_find(ends, chain->key, &known.value))
		return false;
	uint32_t run_length = known.has_run * chain->run_length;
	memcpy(chain->run_ids - MOST_END_FRAMES, known.site_ids, sizeof(known.site_ids));
	memcpy(chain->run_ids + run_length, known.site_ids, sizeof(known.site_ids));
	*ret = (struct stack){ .depth = known.before + run_length + known.after,
			       .site_ids = chain->run_ids - known.before,
			       .end = known.end };
	return true;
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

void chain_ends_learn(const struct shared_key_cache *ends, const struct split_chain *chain,
		      const struct stack *stack)
{
	if (!chain->run_ids || stack->end == STACK_AT_LIMIT)
		return;
	uint32_t before = frames_before_run(chain, stack);
	uint32_t run_end = before < stack->depth ? before + chain->run_length : before;
	uint32_t after = stack->depth - run_end;
	if (!before || before + after > MOST_END_FRAMES)
		return;
	union known_ends known = { .before = (uint8_t)before,
				   .after = (uint8_t)after,
				   .has_run = run_end > before,
				   .end = (uint8_t)stack->end };
	memcpy(known.site_ids + MOST_END_FRAMES - before, stack->site_ids,
	       before * sizeof(uint32_t));
	memcpy(known.site_ids, stack->site_ids + run_end, after * sizeof(uint32_t));
	shared_key_cache_store(ends, chain->key, known.value);
}
