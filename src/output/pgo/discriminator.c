#include "output/pgo/discriminator.h"

#include <stdbool.h>

// LLVM packs numbers from the low bits up. One is a 1 bit if it is 0; else a 0 bit, 5 bits of it,
// and a flag that says whether 7 more follow.
static uint16_t take_llvm_number(uint32_t *bits)
{
	uint32_t all = *bits;
	bool is_zero = all & 1, is_long = all & 0x40;
	*bits >>= is_zero ? 1 : is_long ? 14 : 7;
	return is_zero ? 0 : (uint16_t)((all >> 1 & 0x1f) | (is_long ? all >> 2 & 0xfe0 : 0));
}

struct discriminator discriminator_decode(enum discriminator_coding coding, uint32_t bits)
{
	struct discriminator found = { 0 };
	switch (coding) {
	case DISCRIMINATORS_IGNORED:
		break;
	case DISCRIMINATORS_OF_LLVM:
		found.block = take_llvm_number(&bits);
		found.factor = take_llvm_number(&bits);
		break;
	case DISCRIMINATORS_OF_LLVM_FLOW_SENSITIVE:
		found.block = bits & 0xff;
		break;
	case DISCRIMINATORS_OF_GCC_13:
		found.block = (uint16_t)bits;
		break;
	case DISCRIMINATORS_OF_GCC_16:
		found = (struct discriminator){ bits & 0xff, bits >> 8 & 0x7f, bits >> 15 & 0x7ff };
		break;
	}
	found.factor = found.factor ?: 1;
	return found;
}
