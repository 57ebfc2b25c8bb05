// Walking up one sample's copy of the user stack. There are two ways, with the same results: the
// fast one follows compiled rules and only the registers that those use; the general one follows
// whole rows of the unwind tables, with every register.
#pragma once

#include "arch/arch.h"
#include "base/code/stack_end.h"
#include "ingest/format/sample.h"
#include "unwind/sites/frames.h"

#define LARGEST_COPY 65536

struct stack_copy {
	struct bytes bytes;
	uint64_t start; // The sampled stack pointer.
	bool is_full;
};

// The registers that compiled rules use.
struct position {
	uint64_t pc, sp, fp;
	uint64_t link;	     // 0 once a call has overwritten it.
	bool is_interrupted; // Else `pc` is a return address.
	bool follows_fp;     // The last step was along the chain of frame pointers.
};

struct walk {
	const struct arch *arch;
	struct site_cache *cache;
	struct code_context *context;
	uint64_t register_mask;
	const unaligned_u64 *registers; // One for each bit of the mask.
	struct stack_copy copy;
	uint64_t pc;
	uint32_t limit; // Of `frames->depth`, which is below it at the start.
};

// False, with `frames` as they were, if the stack needs the general way.
bool walk_fast(const struct walk *walk, struct frames *frames, enum stack_end *ret);
enum stack_end walk_general(const struct walk *walk, struct frames *frames);
// The general way out of the sampled frame alone, which is all that a PLT stub needs. False if
// there is none, or if it leads out of a signal.
bool walk_general_first_step(const struct walk *walk, const struct site *site,
			     struct position *ret);

// `bit` is the register's in the mask. False if it was not sampled.
static inline bool walk_sampled_register(const struct walk *walk, unsigned bit, uint64_t *ret)
{
	if (!(walk->register_mask >> bit & 1))
		return false;
	*ret = walk->registers[__builtin_popcountll(walk->register_mask & ((1ULL << bit) - 1))];
	return true;
}

// By DWARF's number. Only the sampled frame has all of its registers.
static inline bool walk_register_at(const struct walk *walk, const struct position *at,
				    unsigned number, uint64_t *ret)
{
	return at->sp == walk->copy.start && at->pc == walk->pc &&
	       walk_sampled_register(walk, walk->arch->register_bits[number], ret);
}

// `size` is 4 or 8.
static inline bool stack_copy_read(const struct stack_copy *copy, uint64_t address, size_t size,
				   uint64_t *ret)
{
	uint64_t at = address - copy->start;
	if (at >= copy->bytes.size || copy->bytes.size - at < size)
		return false;
	const void *word = copy->bytes.data + at;
	*ret = size == 8 ? *(const unaligned_u64 *)word : *(const unaligned_u32 *)word;
	return true;
}

// Why a walk ends when it cannot read `address`.
static inline enum stack_end stack_copy_lacks(const struct stack_copy *copy, uint64_t address)
{
	if (address < copy->start)
		return STACK_BAD_UNWIND_DATA;
	return copy->is_full ? STACK_COPY_TOO_SMALL : STACK_NOT_COPIED;
}

// Why a walk ends at a site whose rule names no caller.
static inline enum stack_end walk_end_at(const struct cached_site *site)
{
	if (site->module->kind == MODULE_UNKNOWN)
		return STACK_UNMAPPED;
	switch (site->rule.kind) {
	case RULE_OUTERMOST:
		return STACK_COMPLETE;
	case RULE_FILE_MISSING:
		return STACK_FILE_MISSING;
	case RULE_BUILD_ID_DIFFERS:
		return STACK_BUILD_ID_DIFFERS;
	case RULE_ON_OTHER_STACK:
		return STACK_ON_OTHER_STACK;
	case RULE_SWITCHES_STACK:
		return STACK_SWITCHING;
	default:
		return STACK_NO_UNWIND_DATA;
	}
}

// Why a walk ends whose step from `at` by `rule` failed for `why`. Split stacks keep a function's
// frame in one segment and go on in the next.
static inline enum stack_end walk_failure(struct unwind_rule rule, struct position at,
					  enum stack_end why)
{
	bool has_left =
		rule.has_moved_sp && (at.fp - at.sp > LARGEST_COPY || why == STACK_NOT_COPIED);
	return has_left ? STACK_ON_OTHER_STACK : why;
}

// Moves to the caller by a rule that names one. Otherwise says why not.
static inline bool walk_step(const struct stack_copy *copy, size_t word_size,
			     struct unwind_rule rule, struct position *at, enum stack_end *end)
{
	uint64_t cfa = (rule.kind == RULE_FROM_SP ? at->sp : at->fp) + (int64_t)rule.cfa_offset;
	uint64_t pc = at->link;
	if (G_UNLIKELY(rule.ra_offset ? cfa <= at->sp : cfa < at->sp || !pc)) {
		*end = walk_failure(rule, *at, STACK_BAD_UNWIND_DATA);
		return false;
	}
	if (rule.ra_offset && !stack_copy_read(copy, cfa + rule.ra_offset, word_size, &pc)) {
		*end = walk_failure(rule, *at, stack_copy_lacks(copy, cfa + rule.ra_offset));
		return false;
	}
	// Once an epilogue has popped it, the slot is below the copy and the register is restored.
	uint64_t slot = cfa + rule.fp_offset, fp = at->fp;
	if (rule.fp_offset && slot >= copy->start && !stack_copy_read(copy, slot, word_size, &fp))
		fp = 0;
	*at = (struct position){ .pc = pc, .sp = cfa, .fp = fp };
	*end = STACK_COMPLETE;
	return pc != 0;
}
