#include "unwind/chains/recorded_chain.h"

#include "base/code/frame_kind.h"
#include "unwind/chains/frame_state.h"
#include "unwind/chains/generated_frame.h"
#include "unwind/sites/code_facts.h"
#include "unwind/sites/contexts.h"

// Of kernel.perf_event_max_stack, which holds for an event without a limit of its own.
#define USUAL_CHAIN_LIMIT 127
#define PERF_CONVERSION_LIMIT 127 // Of words, markers included.

static unsigned cpumode_of_marker(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
	case CONTEXT_USER_DEFERRED:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

static inline bool is_marker(uint64_t word)
{
	return word >= (uint64_t)PERF_CONTEXT_MAX;
}

// A fiber starts with the frame pointer of the code that made it.
static bool is_last_frame(struct site_cache *cache, struct code_context *context, uint64_t address,
			  bool is_return_address)
{
	struct cached_site *site = site_cache_find(cache, context, address, is_return_address);
	const struct arch *arch = arch_of_module(cache, site->module);
	if (!arch)
		return false;
	struct unwind_rule plain = symcache_rule(cache->shared, site->site);
	if (plain.caller == CALLER_GONE)
		return true;
	// The search for a switch is costly, and only libgcc makes calls during one.
	if (!is_return_address || plain.may_return_to_handler)
		return site_cache_rule(cache, site).kind == RULE_SWITCHES_STACK;
	return plain.kind == RULE_NO_CFI &&
	       code_facts_at(cache, context, arch, address, true)->ends_fiber;
}

// An ordinary rule spares a look at the code.
static bool returns_from_signal(struct site_cache *cache, const struct cached_site *place)
{
	return arch_of_module(cache, place->module) &&
	       (is_go_module(cache, place->module) ||
		symcache_rule(cache->shared, place->site).kind > RULE_FROM_FP) &&
	       starts_signal_return(cache, place->module, place->offset);
}

static struct cached_site *examine(const struct chain_reading *reading,
				   struct code_context *context, uint64_t address,
				   bool is_return_address)
{
	// The byte before the return from a signal has neither its name nor, as a rule, its table.
	if (is_return_address &&
	    returns_from_signal(reading->cache,
				site_cache_find(reading->cache, context, address, true)))
		is_return_address = false;
	bool is_last = is_last_frame(reading->cache, context, address, is_return_address);
	struct cached_site *site =
		site_cache_find(reading->cache, context, address, is_return_address);
	site->frame = is_last ? FRAME_LAST : frame_state_at(reading->hidden->functions, site->site);
	if (site->frame == FRAME_BELIEVED && reading->is_whole)
		site->frame = FRAME_KEPT;
	if (site->frame == FRAME_KEPT && reading->map_checks && !reading->is_whole &&
	    frame_kind_of(site->module) == FRAME_GENERATED)
		site->frame = generated_frame_check(reading->cache->shared, reading->map_checks,
						    site->site);
	if (site->frame == FRAME_ABSENT && is_return_address &&
	    symcache_rule(reading->cache->shared, site->site).caller == CALLER_ON_OTHER_STACK)
		site->frame = FRAME_LEFT_BEHIND;
	return site;
}

// What is learnt on the way through a chain.
struct chain_end {
	bool is_switching;
	bool is_broken;		 // The rest was data, and is left out.
	bool ends_without_frame; // So nothing led on from its last function.
	bool lacks_user_frames;
	uint32_t sure_depth; // Before the latest step that is only possible; 0 if there is none.
};

// For a chain that breaks off here. A true one goes on after a function with a frame; one of calls
// that have returned does not, as later calls have written over it.
static bool drop_stale_frames(const struct chain_reading *reading, const struct chain_end *ending,
			      struct frames *frames)
{
	if (!ending->sure_depth)
		return false;
	const struct site *last = frames->sites[frames->depth - 1];
	if (!arch_of_module(reading->cache, last->module) ||
	    symcache_rule(reading->cache->shared, last).kind != RULE_FROM_FP)
		return false;
	frames->depth = ending->sure_depth;
	return true;
}

// Whether the word that follows `frames` is the half of a frame record that is no return address.
static bool is_spare_word(const struct chain_reading *reading, const struct frames *frames)
{
	const struct site *last = frames->sites[frames->depth - 1];
	return symcache_rule(reading->cache->shared, last).has_spare_record;
}

// Only a rule tells whether the link register still holds the caller.
static bool is_mended_by_link(const struct chain_reading *reading, const struct cached_site *leaf)
{
	return reading->has_link && leaf->frame != FRAME_BELIEVED &&
	       (frame_kind_of(leaf->module) != FRAME_GENERATED ||
		symcache_rule(reading->cache->shared, leaf->site).kind != RULE_NO_CFI);
}

// Of the last of `frames`, now that the chain goes on with `next`.
static enum frame_state state_seen_from(const struct chain_reading *reading,
					const struct frames *frames, enum frame_state state,
					const struct cached_site *next)
{
	if (state == FRAME_BELIEVED)
		return hidden_callers_suspects_any(reading->hidden,
						   frames->sites[frames->depth - 1], next)
			       ? FRAME_ABSENT
			       : FRAME_KEPT;
	// One gap above a run of such frames stands for all that it may lack.
	return state == FRAME_DOUBTFUL && next->frame == FRAME_DOUBTFUL ? FRAME_KEPT : state;
}

// For how many more words, the last of which may hide callers.
static size_t room_in(const struct frames *frames)
{
	const uint32_t most = MOST_RECORDED_FRAMES - MOST_HIDDEN_FRAMES;
	return most - MIN(frames->depth, most);
}

// Appends the frames from `word` up to the next marker, which it returns.
static const unaligned_u64 *push_chain(const struct chain_reading *reading,
				       struct code_context *context, const unaligned_u64 *word,
				       struct frames *frames, struct chain_end *ending)
{
	const unaligned_u64 *first = word, *end = reading->sample->chain + reading->length;
	enum frame_state callee = FRAME_KEPT;
	uint64_t scope = caller_scope(context, true);
	while (word < end && !is_marker(*word)) {
		if (!room_in(frames))
			return end;
		struct cached_site *found =
			site_cache_find(reading->cache, context, *word, word > first && *word);
		if (G_UNLIKELY(found->frame == FRAME_UNEXAMINED))
			found = examine(reading, context, *word, word > first && *word);
		struct cached_site site = *found;
		if (callee != FRAME_KEPT)
			callee = state_seen_from(reading, frames, callee, &site);
		if (G_UNLIKELY(site.frame == FRAME_LAST)) {
			if (callee != FRAME_KEPT)
				frames_push_gap(frames, reading->cache);
			frames_push(frames, *word, &site, false);
			ending->is_switching = site.rule.kind == RULE_SWITCHES_STACK;
			return end;
		}
		if (callee != FRAME_KEPT) {
			uint32_t depth = frames->depth;
			enum chain_step step = hidden_callers_push(reading->hidden, callee, &site,
								   context->mapping.bias, frames);
			ending->is_switching = step == STEP_SWITCHING;
			ending->is_broken = step == STEP_FALSE;
			if (step >= STEP_FALSE)
				return end;
			if (step == STEP_POSSIBLE)
				ending->sure_depth = depth;
		} else if (site.module == context->unknown && word > first &&
			   is_go_module(reading->cache, frames->sites[frames->depth - 1]->module)) {
			// Some of Go's assembly uses the register for data.
			ending->is_broken = !is_spare_word(reading, frames);
			if (ending->is_broken)
				return end;
			word++;
			continue;
		} else if (site.module == context->unknown &&
			   drop_stale_frames(reading, ending, frames)) {
			ending->is_broken = true;
			return end;
		}
		bool hides_none =
			reading->is_whole || (word == first && is_mended_by_link(reading, &site));
		callee = hides_none ? FRAME_KEPT : site.frame;
		// Those in functions with frames need none of the above, after another such.
		if (site.frame == FRAME_KEPT && site.is_return_address &&
		    site.module != context->unknown)
			known_callers_add(reading->known, scope, *word, &site);
		frames_push(frames, *word++, &site, false);
		if (callee == FRAME_KEPT)
			word = known_callers_push(reading->known, scope, word,
						  word + MIN((size_t)(end - word), room_in(frames)),
						  frames);
		if (G_UNLIKELY(callee == FRAME_DOUBLED)) {
			word += word < end && !is_marker(*word) && !reading->is_converted;
			callee = FRAME_KEPT;
		}
	}
	if (callee == FRAME_LEFT_BEHIND)
		frames_push_gap(frames, reading->cache);
	ending->ends_without_frame = callee == FRAME_ABSENT || callee == FRAME_DOUBTFUL ||
				     callee == FRAME_POINTER_REUSED;
	return word;
}

// The same for what the LBR gave: calls, of which none is left out.
static const unaligned_u64 *push_calls(const struct chain_reading *reading,
				       struct code_context *context, const unaligned_u64 *word,
				       struct frames *frames)
{
	const unaligned_u64 *end = reading->sample->chain + reading->length;
	for (; word < end && !is_marker(*word); word++)
		if (frames->depth < MOST_RECORDED_FRAMES)
			frames_push(frames, *word,
				    site_cache_find(reading->cache, context, *word, false), false);
	return word;
}

static bool push_all(const struct chain_reading *reading, struct frames *frames,
		     struct chain_end *ending)
{
	const struct sample *sample = reading->sample;
	const unaligned_u64 *word = sample->chain, *end = word + reading->length;
	unsigned cpumode = PERF_RECORD_MISC_USER;
	bool has_user_frames = false;
	while (word < end) {
		// Only a cookie follows, as the record with the addresses never came.
		if (*word == CONTEXT_USER_DEFERRED && word + 2 == end) {
			ending->lacks_user_frames = true;
			break;
		}
		if (is_marker(*word)) {
			cpumode = cpumode_of_marker(*word++);
			continue;
		}
		struct code_context context = context_of_cpumode(reading->task, cpumode);
		// A guest's task view has none of the host's mappings, nor the reverse.
		if (word > sample->chain &&
		    cpumode_is_guest(cpumode) != cpumode_is_guest(sample->cpumode))
			context.space = NULL;
		bool is_user = cpumode == PERF_RECORD_MISC_USER;
		if (is_user)
			context_enter_exec(&context, reading->task, sample->cpumode, *word);
		has_user_frames |= is_user;
		word = is_user && sample->chain_holds_calls
			       ? push_calls(reading, &context, word, frames)
			       : push_chain(reading, &context, word, frames, ending);
	}
	return has_user_frames;
}

// Whether it ends because it holds all the frames that it may.
static bool is_full(const struct chain_reading *reading, const struct event *event)
{
	const struct sample *sample = reading->sample;
	uint64_t length = reading->length;
	if (reading->is_converted && length == sample->chain_length)
		return length == PERF_CONVERSION_LIMIT;
	uint64_t limit = event->attr.sample_max_stack ?: USUAL_CHAIN_LIMIT, count = 0;
	if (G_LIKELY(length < limit))
		return false;
	// User frames that were joined to the chain later are not under this limit.
	bool is_joined = (const uint8_t *)(sample->chain - 1) != sample->chain_field.data;
	for (uint64_t i = 0; i < length && !(is_joined && sample->chain[i] == PERF_CONTEXT_USER);
	     i++)
		count += !is_marker(sample->chain[i]);
	return count == limit;
}

static bool ends_at_root(const struct chain_reading *reading, const struct frames *frames)
{
	uint32_t last = frames->depth - 1;
	return chain_roots_include(reading->roots, reading->cache->shared, frames->sites[last],
				   frames->site_ids[last]);
}

enum stack_end recorded_chain_read(const struct chain_reading *reading, const struct event *event,
				   struct frames *frames, bool *has_user_frames)
{
	struct chain_end ending = { 0 };
	*has_user_frames = push_all(reading, frames, &ending);
	if (ending.is_switching)
		return STACK_SWITCHING;
	if (!ending.is_broken && is_full(reading, event))
		return STACK_CHAIN_FULL;
	bool breaks_off = ending.is_broken || drop_stale_frames(reading, &ending, frames) ||
			  ending.ends_without_frame;
	return ending.lacks_user_frames || (breaks_off && !ends_at_root(reading, frames))
		       ? STACK_CHAIN_SHORT
		       : STACK_RECORDED;
}
