#include "unwind/no_cfi.h"

bool walk_fast(const struct walk *walk, struct frames *frames, enum stack_end *ret)
{
	const struct arch *arch = walk->arch;
	const struct stack_copy copy = walk->copy;
	struct frames found = *frames;
	struct position at = { .pc = walk->pc, .sp = copy.start, .is_interrupted = true };
	walk_sampled_register(walk, arch->register_bits[arch->fp], &at.fp);
	if (arch->link != NO_REGISTER)
		walk_sampled_register(walk, arch->register_bits[arch->link], &at.link);

	enum stack_end end;
	for (;;) {
		uint64_t address = at.pc - !at.is_interrupted;
		struct cached_site *site =
			site_cache_find(walk->cache, walk->context, address, false);
		struct unwind_rule rule = site_cache_rule(walk->cache, site);
		found.stack_pointers[found.depth] = at.sp;
		frames_push(&found, address, site, at.is_interrupted);
		if (G_LIKELY(rule.kind <= RULE_FROM_FP)) {
			if (!walk_step(&copy, arch->word_size, rule, &at, &end))
				break;
			at.pc &= arch->address_mask;
		} else {
			end = walk_end_at(site);
			if (end == STACK_COMPLETE)
				break;
			if (rule.kind == RULE_GENERAL || end == STACK_UNMAPPED ||
			    no_cfi_signal_frame(walk, &at, NULL))
				return false;
			if (!no_cfi_step(walk, &at, &end))
				break;
		}
		if (found.depth == walk->limit) {
			end = STACK_AT_LIMIT;
			break;
		}
	}
	frames->depth = found.depth;
	*ret = end;
	return true;
}
