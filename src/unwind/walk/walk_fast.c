#include "unwind/walk/no_cfi.h"

enum outcome {
	STEPPED,
	ENDED,
	NEEDS_GENERAL_WALK,
};

// Out of line and by value, so that the loop keeps its position in registers.
__attribute__((noinline)) static enum outcome
step_without_rule(const struct walk *walk, const struct cached_site *site, struct position at,
		  struct position *caller, enum stack_end *end)
{
	if (site->rule.kind == RULE_GENERAL)
		return at.is_interrupted && !site->rule.caller &&
				       walk_general_first_step(walk, site->site, caller)
			       ? STEPPED
			       : NEEDS_GENERAL_WALK;
	*end = walk_end_at(site);
	if (*end == STACK_COMPLETE)
		return ENDED;
	// An address may seem unmapped for its signature.
	if (*end == STACK_UNMAPPED || no_cfi_signal_frame(walk, &at, NULL))
		return NEEDS_GENERAL_WALK;
	*caller = at;
	return no_cfi_step(walk, caller, end) ? STEPPED : ENDED;
}

static struct position sampled_position(const struct walk *walk)
{
	const struct arch *arch = walk->arch;
	struct position at = { .pc = walk->pc, .sp = walk->copy.start, .is_interrupted = true };
	walk_sampled_register(walk, arch->register_bits[arch->fp], &at.fp);
	if (arch->link != NO_REGISTER)
		walk_sampled_link(walk, &at.link);
	return at;
}

bool walk_fast(const struct walk *walk, struct frames *frames, enum stack_end *ret)
{
	const struct arch *arch = walk->arch;
	const struct stack_copy copy = walk->copy;
	struct frames found = *frames;
	struct position at = sampled_position(walk), caller;
	for (;;) {
		uint64_t address = at.pc - !at.is_interrupted;
		struct cached_site *site =
			site_cache_find(walk->cache, walk->context, address, false);
		struct unwind_rule rule = site_cache_rule(walk->cache, site);
		found.stack_pointers[found.depth] = at.sp;
		frames_push(&found, address, site, at.is_interrupted);
		if (G_LIKELY(rule.kind <= RULE_FROM_FP)) {
			if (!walk_step(&copy, arch->word_size, rule, &at, ret))
				break;
			at.pc &= arch->address_mask;
		} else {
			enum outcome outcome = step_without_rule(walk, site, at, &caller, ret);
			if (outcome == NEEDS_GENERAL_WALK)
				return false;
			if (outcome == ENDED)
				break;
			at = caller;
		}
		if (found.depth == walk->limit) {
			*ret = STACK_AT_LIMIT;
			break;
		}
	}
	frames->depth = found.depth;
	return true;
}
