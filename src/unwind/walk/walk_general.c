#include "unwind/sites/code_facts.h"
#include "unwind/walk/expression.h"
#include "unwind/walk/no_cfi.h"

// The kernel puts a signal's frame, vector registers and all, just below the interrupted one.
#define LARGEST_SIGNAL_FRAME 65536

struct state {
	struct register_set registers;
	uint64_t pc;
	bool is_interrupted, follows_fp; // As in struct position.
};

// A compiler may not say when an epilogue has restored a register. Its slot is then below the copy;
// or anywhere, if the register itself locates the slot, as in gcc's realigned frames.
static bool is_restored(const struct cfi_row *row, unsigned number, uint64_t slot,
			const struct expression_inputs *inputs)
{
	if (number == row->return_register || row->is_signal_frame)
		return false;
	return slot < inputs->copy->start ||
	       (row->registers[number].location == CFI_AT_EXPRESSION && slot >= inputs->cfa);
}

// The value that a register had in the caller.
static bool restore(const struct cfi_row *row, unsigned number,
		    const struct expression_inputs *inputs, uint64_t *ret, enum stack_end *why)
{
	const struct cfi_register *saved = &row->registers[number];
	uint64_t slot = inputs->cfa + saved->offset;
	*why = STACK_BAD_UNWIND_DATA;
	switch (saved->location) {
	case CFI_UNDEFINED:
		return false;
	case CFI_UNCHANGED:
		return register_set_get(inputs->registers, number, ret);
	case CFI_IN_REGISTER:
		return register_set_get(inputs->registers, saved->offset, ret);
	case CFI_IS_EXPRESSION:
		return expression_evaluate(saved->expression, inputs, ret, why);
	case CFI_AT_EXPRESSION:
		if (!expression_evaluate(saved->expression, inputs, &slot, why))
			return false;
		break;
	case CFI_AT_OFFSET:
		break;
	}
	if (is_restored(row, number, slot, inputs))
		return register_set_get(inputs->registers, number, ret);
	*why = stack_copy_lacks(inputs->copy, slot);
	return stack_copy_read(inputs->copy, slot, inputs->word_size, ret);
}

// Each of the steps moves to the caller, or else says why not.
static bool step_by_row(const struct walk *walk, const struct cfi_row *row, struct state *state,
			enum stack_end *end)
{
	const struct arch *arch = walk->arch;
	struct expression_inputs inputs = { &state->registers, &walk->copy, arch->word_size, 0 };
	struct state caller = { .is_interrupted = row->is_signal_frame };
	if (!expression_evaluate(row->cfa, &inputs, &inputs.cfa, end) ||
	    !restore(row, row->return_register, &inputs, &caller.pc, end))
		return false;
	caller.pc = walk_strip_signature(walk, caller.pc);
	for (uint64_t left = arch->followed; left; left &= left - 1) {
		unsigned number = __builtin_ctzll(left);
		uint64_t value;
		// A call overwrites the link register.
		if ((number != arch->link || row->is_signal_frame) &&
		    restore(row, number, &inputs, &value, end))
			register_set_put(&caller.registers, number, value);
	}
	uint64_t sp = caller.registers.values[arch->sp];
	uint64_t callee_sp = state->registers.values[arch->sp];
	bool advances = row->is_signal_frame || sp > callee_sp ||
			(sp == callee_sp && caller.pc != state->pc);
	*state = caller;
	*end = advances ? STACK_COMPLETE : STACK_BAD_UNWIND_DATA;
	return advances && caller.pc;
}

static bool step_out_of_signal(const struct walk *walk, const struct signal_frame *frame,
			       uint64_t saved_at, struct state *state, enum stack_end *end)
{
	size_t size = walk->arch->word_size;
	state->is_interrupted = true;
	state->follows_fp = false;
	state->registers.known &= walk->arch->lasting;
	*end = stack_copy_lacks(&walk->copy, saved_at);
	for (uint64_t left = walk->arch->followed & ~walk->arch->lasting; left; left &= left - 1) {
		unsigned number = __builtin_ctzll(left);
		uint64_t slot = saved_at + size * frame->register_words[number], value;
		if (!stack_copy_read(&walk->copy, slot, size, &value))
			return false;
		register_set_put(&state->registers, number, value);
	}
	return stack_copy_read(&walk->copy, saved_at + size * frame->pc_word, size, &state->pc);
}

static struct position position_of(const struct arch *arch, const struct state *state)
{
	struct position at = { .pc = state->pc,
			       .is_interrupted = state->is_interrupted,
			       .follows_fp = state->follows_fp };
	register_set_get(&state->registers, arch->sp, &at.sp);
	register_set_get(&state->registers, arch->fp, &at.fp);
	register_set_get(&state->registers, arch->link, &at.link);
	return at;
}

// Most other registers are unknown afterwards.
static bool step_without_cfi(const struct walk *walk, struct position at, struct state *state,
			     enum stack_end *end)
{
	if (!no_cfi_step(walk, &at, end))
		return false;
	state->pc = at.pc;
	state->is_interrupted = false;
	state->follows_fp = at.follows_fp;
	state->registers.known &= walk->arch->lasting;
	register_set_put(&state->registers, walk->arch->sp, at.sp);
	register_set_put(&state->registers, walk->arch->fp, at.fp);
	return true;
}

// The step has left `state` in a made-up frame. Puts a gap in its place, and steps out of it. A
// thread that C code has started has no frames further out.
static bool step_past_made_up_frame(const struct walk *walk, struct state *state,
				    struct frames *frames, enum stack_end *end)
{
	struct position at = position_of(walk->arch, state);
	const struct code_facts *facts =
		code_facts_at(walk->cache, walk->context, walk->arch, at.pc, true);
	if (facts && facts->follows_call) // It has not changed stacks yet, or has changed back.
		return true;
	uint64_t gap_sp = at.sp;
	struct unwind_rule rule =
		symcache_rule(walk->cache->shared,
			      site_cache_find(walk->cache, walk->context, at.pc, false)->site);
	enum stack_end unused;
	*end = STACK_ON_OTHER_STACK;
	if (frames->depth == walk->limit || rule.kind != RULE_FROM_SP ||
	    !walk_step(&walk->copy, walk->arch->word_size, rule, &at, &unused) ||
	    !no_cfi_is_return_address(walk, at.pc))
		return false;
	frames->stack_pointers[frames->depth] = gap_sp;
	frames_push_gap(frames, walk->cache);
	*state = (struct state){ .pc = at.pc };
	register_set_put(&state->registers, walk->arch->sp, at.sp);
	return true;
}

// To fake a call, a handler has to put the link register aside, in a frame of its own.
static bool resume_interrupted(const struct walk *walk, struct state *state, enum stack_end *end)
{
	const struct arch *arch = walk->arch;
	state->is_interrupted = true;
	if (arch->link == NO_REGISTER)
		return true;
	uint64_t sp = state->registers.values[arch->sp], link;
	*end = stack_copy_lacks(&walk->copy, sp);
	if (!stack_copy_read(&walk->copy, sp, arch->word_size, &link))
		return false;
	register_set_put(&state->registers, arch->link, link);
	register_set_put(&state->registers, arch->sp, sp + 2 * (uint64_t)arch->word_size);
	return true;
}

// Adds the frame that `state` is in, and steps out of it.
static bool visit(const struct walk *walk, struct state *state, struct frames *frames,
		  enum stack_end *end)
{
	const struct arch *arch = walk->arch;
	struct position at = position_of(arch, state);
	uint64_t address = at.pc - !at.is_interrupted, saved_at = 0;
	struct cached_site *site = site_cache_find(walk->cache, walk->context, address, false);
	struct unwind_rule rule = site_cache_rule(walk->cache, site);
	bool has_row = rule.kind <= RULE_FROM_FP || rule.kind == RULE_GENERAL;
	const struct cfi_row *row =
		has_row ? symcache_cfi_row(walk->cache->shared, site->site) : NULL;
	*end = walk_end_at(site);

	// Where we know a trampoline, its CFI is not needed, and on AArch64 it would lose a frame.
	const struct signal_frame *signal_frame =
		!row || row->is_signal_frame ? no_cfi_signal_frame(walk, &at, &saved_at) : NULL;
	// Nothing called a trampoline: the kernel made it the return address.
	bool is_exact = at.is_interrupted || signal_frame || (row && row->is_signal_frame);
	address = at.pc - !is_exact;
	frames->stack_pointers[frames->depth] = at.sp;
	frames_push(frames, address, site_cache_find(walk->cache, walk->context, address, false),
		    is_exact);

	if (signal_frame)
		return step_out_of_signal(walk, signal_frame, saved_at, state, end);
	if (arch->pc != NO_REGISTER)
		register_set_put(&state->registers, arch->pc, at.pc);
	if (!row)
		return step_without_cfi(walk, at, state, end);
	if (rule.caller == CALLER_MADE_UP && at.is_interrupted) {
		*end = STACK_ON_OTHER_STACK;
		return false;
	}
	if (!step_by_row(walk, row, state, end)) {
		*end = *end == STACK_COMPLETE ? *end : walk_failure(rule, at, *end);
		return false;
	}
	if (rule.caller == CALLER_MADE_UP)
		return step_past_made_up_frame(walk, state, frames, end);
	return rule.caller != CALLER_INTERRUPTED || resume_interrupted(walk, state, end);
}

static struct state sampled_state(const struct walk *walk)
{
	struct state state = { .pc = walk->pc, .is_interrupted = true };
	for (uint64_t left = walk->arch->followed; left; left &= left - 1) {
		unsigned number = __builtin_ctzll(left);
		uint64_t value;
		if (number == walk->arch->link
			    ? walk_sampled_link(walk, &value)
			    : walk_sampled_register(walk, walk->arch->register_bits[number],
						    &value))
			register_set_put(&state.registers, number, value);
	}
	return state;
}

bool walk_general_first_step(const struct walk *walk, const struct site *site, struct position *ret)
{
	const struct cfi_row *row = symcache_cfi_row(walk->cache->shared, site);
	struct state state = sampled_state(walk);
	enum stack_end end;
	if (!row || row->is_signal_frame || !step_by_row(walk, row, &state, &end))
		return false;
	*ret = position_of(walk->arch, &state);
	return true;
}

enum stack_end walk_general(const struct walk *walk, struct frames *frames)
{
	struct state state = sampled_state(walk);
	const uint64_t *sp = &state.registers.values[walk->arch->sp];
	bool has_left_stack = false;
	enum stack_end end;
	for (uint64_t callee_sp = *sp; visit(walk, &state, frames, &end); callee_sp = *sp) {
		if (frames->depth == walk->limit)
			return STACK_AT_LIMIT;
		has_left_stack |= state.is_interrupted && *sp - callee_sp > LARGEST_SIGNAL_FRAME;
	}
	return has_left_stack && stack_end_is_incomplete(end) ? STACK_ON_OTHER_STACK : end;
}
