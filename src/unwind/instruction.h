// A machine instruction, as far as it matters to finding the caller: where it leads, and what it
// does to the stack pointer, the frame pointer and the link register.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/cursor.h"

#define LONGEST_INSTRUCTION 15

enum tracked {
	TRACKED_SP,
	TRACKED_FP,
	TRACKED_LINK,
	TRACKED_COUNT,
	UNTRACKED = TRACKED_COUNT,
};

enum effect_kind {
	EFFECT_SET,   // subject = base + offset
	EFFECT_LOAD,  // subject = *(base + offset)
	EFFECT_STORE, // *(base + offset) = subject
	EFFECT_ZERO,  // subject = 0
};

struct effect {
	enum effect_kind kind;
	enum tracked subject, base;
	int64_t offset;
};

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_BRANCH,
	FLOW_RETURN,  // Also a jump that surely leaves the function, as a PLT stub's does.
	FLOW_UNKNOWN, // Any other indirect jump, a trap, or no instruction.
};

struct instruction {
	uint8_t size;
	enum flow flow;
	int64_t distance; // From its start to its target; 0 if it has no fixed one.
	uint8_t effect_count;
	struct effect effects[3]; // In order.
};

static inline void instruction_add(struct instruction *instruction, enum effect_kind kind,
				   enum tracked subject, enum tracked base, int64_t offset)
{
	if (subject != UNTRACKED && instruction->effect_count < 3)
		instruction->effects[instruction->effect_count++] =
			(struct effect){ kind, subject, base, offset };
}

static inline void instruction_clobber(struct instruction *instruction, enum tracked subject)
{
	instruction_add(instruction, EFFECT_SET, subject, UNTRACKED, 0);
}
