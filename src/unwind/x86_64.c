#include "unwind/arch.h"

const struct arch arch_x86_64 = {
	.word_size = 8,
	.sp = 7,
	.fp = 6,
	.link = NO_REGISTER,
	.pc = 16,
	.pc_bit = 8,
	.register_count = 17,
	//                 ax dx cx bx si di bp sp r8 to r15                       ip
	.register_bits = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	.address_mask = UINT64_MAX,
};
