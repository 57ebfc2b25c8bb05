#include "unwind/chains/converted_chain.h"

#include "unwind/sites/contexts.h"

#define MARKER ((uint64_t)PERF_CONTEXT_USER)

// The bits of the number of markers before a frame.
enum {
	INTERRUPTED = 1,
	FIRST_BORROWED = 2
};

// By the number of markers that end the chain. Saved files depend on it: add only at the end.
static const enum stack_end ends[] = {
	STACK_COMPLETE,	      STACK_COPY_TOO_SMALL,   STACK_STITCHED,	     STACK_NO_UNWIND_DATA,
	STACK_UNMAPPED,	      STACK_FILE_MISSING,     STACK_NOT_COPIED,	     STACK_AT_LIMIT,
	STACK_IN_EXEC,	      STACK_BUILD_ID_DIFFERS, STACK_BAD_UNWIND_DATA, STACK_UNSUPPORTED_CPU,
	STACK_ON_OTHER_STACK, STACK_SWITCHING,
};
_Static_assert(G_N_ELEMENTS(ends) == STACK_END_COUNT - 4,
	       "each end of an unwound stack needs a code");

static size_t code_of(enum stack_end end)
{
	size_t code = 0;
	while (code + 1 < G_N_ELEMENTS(ends) && ends[code] != end)
		code++;
	return code;
}

// Borrowed frames must not pass for seen ones.
static enum stack_end end_when_cut(enum stack_end end, bool keeps_all_seen_frames)
{
	return end == STACK_STITCHED && keeps_all_seen_frames ? end : STACK_AT_LIMIT;
}

size_t converted_chain_bound(const struct stack *stack)
{
	return MARK_WORDS + FIRST_BORROWED + 2 * (size_t)(stack->depth - stack->recorded_depth) +
	       G_N_ELEMENTS(ends);
}

size_t converted_chain_write(const struct stack *stack, size_t room, unaligned_u64 *words)
{
	if (room < MARK_WORDS + G_N_ELEMENTS(ends))
		return 0;
	size_t count = 0, room_for_frames = room - G_N_ELEMENTS(ends);
	words[count++] = MARKER;
	words[count++] = (uint64_t)PERF_CONTEXT_KERNEL;
	words[count++] = MARKER;
	enum stack_end end = stack->end;
	for (uint32_t i = stack->recorded_depth; i < stack->depth; i++) {
		size_t markers =
			(stack->is_interrupted[i] && i > stack->recorded_depth ? INTERRUPTED : 0) |
			(i == stack->seen_depth ? FIRST_BORROWED : 0);
		if (count + markers >= room_for_frames) {
			end = end_when_cut(end, i >= stack->seen_depth);
			break;
		}
		// Garbage that looks like a marker would make perf drop the whole chain.
		if (stack->addresses[i] >= (uint64_t)PERF_CONTEXT_MAX)
			break;
		while (markers--)
			words[count++] = MARKER;
		words[count++] = stack->addresses[i];
	}
	for (size_t left = code_of(end); left; left--)
		words[count++] = MARKER;
	return count;
}

static enum stack_end end_of(const struct sample *sample)
{
	uint64_t words = sample->chain_length - converted_chain_start(sample) - MARK_WORDS,
		 code = 0;
	while (code < words && sample->chain[sample->chain_length - 1 - code] == MARKER)
		code++;
	// An end that only a later version knows is some way of being incomplete.
	return code < G_N_ELEMENTS(ends) ? ends[code] : STACK_NO_UNWIND_DATA;
}

enum stack_end converted_chain_read(struct site_cache *cache, struct known_callers *known,
				    const struct task_view *task, const struct sample *sample,
				    uint32_t limit, struct frames *frames)
{
	struct code_context context = context_of_cpumode(task, PERF_RECORD_MISC_USER);
	uint32_t first = frames->depth;
	enum stack_end end = end_of(sample);
	unsigned markers = INTERRUPTED;
	bool is_borrowed = false;
	frames->seen_depth = first;
	const unaligned_u64 *word = sample->chain + converted_chain_start(sample) + MARK_WORDS;
	const unaligned_u64 *chain_end = sample->chain + sample->chain_length;
	while (word < chain_end) {
		uint64_t address = *word++;
		if (address == MARKER) {
			markers++;
			continue;
		}
		is_borrowed |= markers & FIRST_BORROWED;
		if (frames->depth - first == limit)
			return end_when_cut(end, is_borrowed);
		if (frames->depth == first)
			context_enter_exec(&context, task, sample->cpumode, address);
		uint64_t scope = caller_scope(&context, false);
		const struct cached_site *site = site_cache_find(cache, &context, address, false);
		if (!markers && site->module != context.unknown)
			known_callers_add(known, scope, address, site);
		frames_push(frames, address, site, markers & INTERRUPTED);
		size_t room = MIN((size_t)(chain_end - word), limit - (frames->depth - first));
		word = known_callers_push(known, scope, word, word + room, frames);
		if (!is_borrowed)
			frames->seen_depth = frames->depth;
		markers = 0;
	}
	return end;
}
