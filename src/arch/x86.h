// What x86-64 and i386 share. `struct arch` describes the functions.
#pragma once

#include "arch/arch.h"

struct instruction x86_decode(struct bytes code, unsigned word_size);
size_t x86_function_size(struct bytes code, unsigned word_size);
uint64_t x86_stub_slot(struct cursor code, uint64_t address, uint64_t got_address,
		       unsigned word_size);
struct error *x86_disassembler_create(bool is_64_bit, enum assembly_syntax syntax,
				      struct disassembler **ret);

#define X86_REGISTER_NAME_COUNT 24
extern const char *const x86_register_names[X86_REGISTER_NAME_COUNT];

// The two encodings of a `mov` to the stack pointer, whose number is 4, by opcode and ModRM byte.
static inline uint8_t x86_moves_to_register_4(uint8_t opcode, uint8_t operands)
{
	return (opcode == 0x8b) & ((operands & 0x38) == 0x20);
}

static inline uint8_t x86_moves_to_operand_4(uint8_t opcode, uint8_t operands)
{
	return (opcode == 0x89) & ((operands & 0xc7) == 0xc4);
}
