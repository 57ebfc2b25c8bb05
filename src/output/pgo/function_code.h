// A function's instructions, with how often each ran.
// Threads: each has its own.
#pragma once

#include "output/pgo/code_profile.h"

struct counted_instruction {
	uint64_t address;
	uint64_t target; // Of a direct jump or call; else ELSEWHERE.
	uint64_t count;
	uint64_t went_on; // How often the next one followed it.
	enum flow flow;
	uint8_t size;
};

struct function_code {
	VECTOR(struct counted_instruction) instructions;
	uint64_t runs, bad_runs;
};

// Replaces what `code` held, which is zeros at first.
void function_code_read(struct function_code *code, const struct code_profile *profile,
			const struct counted_function *function);
void function_code_deinit(struct function_code *code);

// NULL if none starts there.
struct counted_instruction *function_code_at(const struct function_code *code, uint64_t address);

// Whether a function returns there. It is no tail call.
bool is_return_at(const struct code_profile *profile, uint64_t address);
