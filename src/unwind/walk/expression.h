// Evaluates the DWARF expressions of unwind tables.
#pragma once

#include "unwind/walk/walk.h"

struct register_set {
	uint64_t values[CFI_REGISTER_COUNT];
	uint64_t known; // A bit for each.
};

// What an expression can refer to.
struct expression_inputs {
	const struct register_set *registers;
	const struct stack_copy *copy;
	uint8_t word_size;
	uint64_t cfa;
};

// On failure, `*why` says how the stack would end for it.
bool expression_evaluate(struct cfi_expression expression, const struct expression_inputs *inputs,
			 uint64_t *ret, enum stack_end *why);

static inline bool register_set_get(const struct register_set *set, uint64_t number, uint64_t *ret)
{
	if (number >= CFI_REGISTER_COUNT || !(set->known >> number & 1))
		return false;
	*ret = set->values[number];
	return true;
}

static inline void register_set_put(struct register_set *set, unsigned number, uint64_t value)
{
	set->values[number] = value;
	set->known |= REGISTER_BIT(number);
}
