// The instructions of one function, and which may run right before which.
// Threads: immutable once read.
#pragma once

#include "arch/data_instruction.h"
#include "base/vector.h"

#define NO_INSTRUCTION UINT32_MAX

struct linked_instruction {
	struct data_instruction decoded;
	// The jumps to it are a list: it has the first, and each of them has the next.
	uint32_t first_jump, next_jump;
};

struct flow_graph {
	VECTOR(struct linked_instruction) all; // By address.
};

// Fills a zeroed one, up to the first bytes that are no instruction.
void flow_graph_read(struct flow_graph *code, struct bytes bytes, uint64_t address);
// NO_INSTRUCTION if none starts there.
uint32_t flow_graph_find(const struct flow_graph *code, uint64_t address);
