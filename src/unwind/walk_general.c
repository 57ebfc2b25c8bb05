#include "unwind/expression.h"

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
	// After an epilogue's pop the slot lies below the copy, and the register has its value
	// back.
	if (slot < inputs->copy->start && number != row->return_register)
		return register_set_get(inputs->registers, number, ret);
	*why = stack_copy_lacks(inputs->copy, slot);
	return stack_copy_read(inputs->copy, slot, inputs->word_size, ret);
}

// Moves to the caller. Otherwise says why not.
static bool step(const struct walk *walk, const struct cfi_row *row, struct register_set *registers,
		 uint64_t *pc, enum stack_end *end)
{
	const struct arch *arch = walk->arch;
	struct expression_inputs inputs = { registers, &walk->copy, arch->word_size, 0 };
	uint64_t callee_pc = *pc;
	if (!expression_evaluate(row->cfa, &inputs, &inputs.cfa, end) ||
	    !restore(row, row->return_register, &inputs, pc, end))
		return false;
	*pc &= arch->address_mask;

	struct register_set caller = { .known = 0 };
	for (unsigned number = 0; number < arch->register_count; number++) {
		uint64_t value;
		if (restore(row, number, &inputs, &value, end))
			register_set_put(&caller, number, value);
	}
	if (arch->pc != NO_REGISTER)
		register_set_put(&caller, arch->pc, *pc);
	// A signal handler may run on a stack of its own.
	uint64_t sp = caller.values[arch->sp], callee_sp = registers->values[arch->sp];
	bool advances =
		row->is_signal_frame || sp > callee_sp || (sp == callee_sp && *pc != callee_pc);
	*registers = caller;
	*end = advances ? STACK_COMPLETE : STACK_BAD_UNWIND_DATA;
	return advances && *pc;
}

enum stack_end walk_general(const struct walk *walk, struct frames *frames)
{
	const struct arch *arch = walk->arch;
	struct register_set registers = { .known = 0 };
	for (unsigned number = 0; number < arch->register_count; number++) {
		uint64_t value;
		if (walk_sampled_register(walk, arch->register_bits[number], &value))
			register_set_put(&registers, number, value);
	}
	struct code_context context = walk->context;
	uint64_t pc = walk->pc;
	for (bool is_interrupted = true;;) {
		uint64_t address = pc - !is_interrupted;
		struct cached_site *site = site_cache_find(walk->cache, &context, address, false);
		bool has_caller = site_cache_rule(walk->cache, site).kind != RULE_OUTERMOST;
		const struct cfi_row *row =
			has_caller ? symcache_cfi_row(walk->cache->shared, site->site) : NULL;
		// Nothing called a signal's trampoline: the kernel made it the return address.
		bool is_trampoline = row && row->is_signal_frame && !is_interrupted;
		if (is_trampoline)
			site = site_cache_find(walk->cache, &context, ++address, false);
		frames_push(frames, address, site, is_interrupted || is_trampoline);

		enum stack_end end;
		if (!row)
			return walk_end_at(site);
		if (!step(walk, row, &registers, &pc, &end))
			return end;
		if (frames->depth == walk->limit)
			return STACK_AT_LIMIT;
		is_interrupted = row->is_signal_frame;
	}
}
