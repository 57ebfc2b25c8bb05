// A machine instruction, as far as it matters to telling which data it touches. Only x86-64 is
// decoded so. Registers have DWARF's numbers.
// Threads: any.
#pragma once

#include "arch/instruction.h"

#define DATA_REGISTER_COUNT 16
#define DATA_FRAME_POINTER 6
#define DATA_STACK_POINTER 7
#define NO_BASE DATA_REGISTER_COUNT // Then the displacement is an address.

// At base + displacement + some multiple of the stride.
struct memory_operand {
	uint8_t base;
	uint8_t stride; // 0 without an index.
	uint64_t displacement;
};

enum data_use {
	USES_NO_MEMORY,
	USES_OPERAND,
	USES_STACK, // It pushes or pops.
	USES_CANARY,
	USES_OTHER_MEMORY, // Such as a thread's own.
};

// What becomes of the one register that it writes.
enum transfer {
	TRANSFER_UNKNOWN,
	TRANSFER_ADDRESS, // That of the operand. This also describes a copy, and adding a constant.
	TRANSFER_LOAD,	  // The word at the operand.
};

struct data_instruction {
	uint64_t address, target; // The latter is 0 unless it jumps to a fixed place.
	struct memory_operand operand;
	enum data_use use;
	enum transfer transfer;
	uint16_t written; // A bit for each register.
	uint8_t size;
	bool goes_on, is_padding;
	bool can_fuse; // The CPU may run it as one with the next.
};

// False if the bytes are no instruction.
bool x86_64_decode_data(struct bytes code, uint64_t address, struct data_instruction *ret);
