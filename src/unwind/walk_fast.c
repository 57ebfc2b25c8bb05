#include "unwind/walk.h"

struct registers {
	uint64_t pc, sp, fp;
	uint64_t link; // 0 once a call has overwritten it.
};

// Moves to the caller. Otherwise says why not.
static inline bool step(const struct stack_copy *copy, size_t word_size, struct unwind_rule rule,
			struct registers *at, enum stack_end *end)
{
	uint64_t cfa = (rule.kind == RULE_FROM_SP ? at->sp : at->fp) + (int64_t)rule.cfa_offset;
	uint64_t pc = at->link;
	if (G_UNLIKELY(rule.ra_offset ? cfa <= at->sp : cfa < at->sp || !pc)) {
		*end = STACK_BAD_UNWIND_DATA;
		return false;
	}
	if (rule.ra_offset && !stack_copy_read(copy, cfa + rule.ra_offset, word_size, &pc)) {
		*end = stack_copy_lacks(copy, cfa + rule.ra_offset);
		return false;
	}
	// After an epilogue's pop the slot lies below the copy, and the register has its value
	// back.
	uint64_t slot = cfa + rule.fp_offset;
	if (rule.fp_offset && slot >= copy->start &&
	    !stack_copy_read(copy, slot, word_size, &at->fp))
		at->fp = 0;
	*at = (struct registers){ .pc = pc, .sp = cfa, .fp = at->fp };
	*end = STACK_COMPLETE;
	return pc != 0;
}

bool walk_fast(const struct walk *walk, struct frames *frames, enum stack_end *ret)
{
	const struct arch *arch = walk->arch;
	const struct stack_copy copy = walk->copy;
	struct code_context context = walk->context;
	struct frames found = *frames;
	struct registers at = { .pc = walk->pc, .sp = copy.start };
	walk_sampled_register(walk, arch->register_bits[arch->fp], &at.fp);
	if (arch->link != NO_REGISTER)
		walk_sampled_register(walk, arch->register_bits[arch->link], &at.link);

	enum stack_end end;
	for (bool is_first = true;; is_first = false) {
		uint64_t address = is_first ? at.pc : (at.pc & arch->address_mask) - 1;
		struct cached_site *site = site_cache_find(walk->cache, &context, address, false);
		struct unwind_rule rule = site_cache_rule(walk->cache, site);
		frames_push(&found, address, site, is_first);
		if (rule.kind > RULE_FROM_FP) {
			if (rule.kind == RULE_GENERAL)
				return false;
			end = walk_end_at(site);
			break;
		}
		if (!step(&copy, arch->word_size, rule, &at, &end))
			break;
		if (found.depth == walk->limit) {
			end = STACK_AT_LIMIT;
			break;
		}
	}
	frames->depth = found.depth;
	*ret = end;
	return true;
}
