// A discriminator tells the basic blocks of one source line apart. Some compilers pack more into
// it.
#pragma once

#include <stdint.h>

enum discriminator_coding {
	DISCRIMINATORS_IGNORED,
	DISCRIMINATORS_OF_LLVM,
	DISCRIMINATORS_OF_LLVM_FLOW_SENSITIVE,
	DISCRIMINATORS_OF_GCC_13,
	DISCRIMINATORS_OF_GCC_16,
};

struct discriminator {
	uint16_t block;	 // What the compiler looks for in a profile.
	uint16_t factor; // How often the source runs for each time that the code does.
	uint16_t copy;	 // The counts of a block's copies add up.
};

struct discriminator discriminator_decode(enum discriminator_coding coding, uint32_t bits);
