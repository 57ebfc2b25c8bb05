// The functions of a sum: one for all that are the same at SAME_CODE.
// Threads: one at a time. Ownership: it copies all but unread declarations to the strings' arena.
#pragma once

#include "base/containers/intern.h"
#include "profile/profile.h"

struct function_sum {
	struct intern_table *strings, declarations;
	struct hash_index index;
	VECTOR(struct profile_function) all;
};

void function_sum_init(struct function_sum *sum, struct intern_table *strings);
void function_sum_deinit(struct function_sum *sum);

// Its module must be the sum's. Returns its number.
uint32_t function_sum_add(struct function_sum *sum, struct profile_function function);
void function_sum_finish(const struct function_sum *sum, struct profile *result);
