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
	FLOW_RETURN,   // Also a jump that surely leaves the function, as a PLT stub's does.
	FLOW_INDIRECT, // Any other indirect jump.
	FLOW_TRAP,
	FLOW_UNKNOWN, // No instruction.
};

// A stack pointer that owes nothing to the old one or to the frame pointer.
enum new_sp {
	NEW_SP_NONE,
	NEW_SP_FROM_REGISTER,
	NEW_SP_FROM_MEMORY,
};

struct instruction {
	uint8_t size;
	enum flow flow;
	int64_t distance; // From its start to its target; 0 if it has no fixed one.
	uint8_t effect_count;
	struct effect effects[3]; // In order.
	enum new_sp new_sp;
	bool stores_outside_frame;
	bool branches_if_equal;
	bool is_system_call;
	bool jumps_indirectly;	// Whether its flow says so, or counts it as a return.
	uint32_t compared_with; // The constant, if it compares a register with one; else 0.
};

static inline bool instruction_goes_on(const struct instruction *instruction)
{
	return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_BRANCH ||
	       instruction->flow == FLOW_CALL;
}

static inline bool instruction_jumps_directly(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
}

// It goes to an address that the code does not tell.
static inline bool instruction_leaves(const struct instruction *instruction)
{
	return instruction->flow == FLOW_RETURN || instruction->flow == FLOW_INDIRECT;
}

// Its first effect that changes the register, or NULL.
static inline const struct effect *instruction_writes(const struct instruction *instruction,
						      enum tracked subject)
{
	for (const struct effect *effect = instruction->effects;
	     effect < instruction->effects + instruction->effect_count; effect++)
		if (effect->subject == subject && effect->kind != EFFECT_STORE)
			return effect;
	return NULL;
}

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
