// How large a stack copy the cut stacks would have needed. A thread's whole stacks tell where its
// stack begins, and a cut one needs the distance from there to its stack pointer.
// Threads: each worker has its own, and they are added up at the end.
#pragma once

#include "base/containers/hash_index.h"
#include "unwind/unwinder.h"

#define LARGEST_STACK_COPY 65528 // That perf can record.

struct stack_needs {
	struct hash_index index;
	VECTOR(struct stack_mark) marks;
	uint32_t copy_size;
};

struct stack_advice {
	uint32_t recorded_size; // 0 if no stack copy was too small, and then so is the rest.
	uint32_t size;		// 0 if there is no larger one.
	uint64_t completed;	// The cut stacks that are known to fit in `size`.
};

void stack_needs_init(struct stack_needs *needs);
void stack_needs_deinit(struct stack_needs *needs);
void stack_needs_note(struct stack_needs *needs, const struct sample *sample,
		      const struct stack *stack);
void stack_needs_add(struct stack_needs *sum, const struct stack_needs *needs);
struct stack_advice stack_needs_advise(const struct stack_needs *needs);
