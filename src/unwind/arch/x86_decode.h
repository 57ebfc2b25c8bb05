// The instruction decoder that x86-64 and i386 share.
#pragma once

#include "unwind/arch/instruction.h"

struct instruction x86_decode(struct bytes code, unsigned word_size);

// The two encodings of a `mov` to the stack pointer, whose number is 4, by opcode and ModRM byte.
static inline uint8_t x86_moves_to_register_4(uint8_t opcode, uint8_t operands)
{
	return (opcode == 0x8b) & ((operands & 0x38) == 0x20);
}

static inline uint8_t x86_moves_to_operand_4(uint8_t opcode, uint8_t operands)
{
	return (opcode == 0x89) & ((operands & 0xc7) == 0xc4);
}
