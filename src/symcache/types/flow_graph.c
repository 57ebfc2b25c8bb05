#include "symcache/types/flow_graph.h"

#include "base/search.h"

uint32_t flow_graph_find(const struct flow_graph *code, uint64_t address)
{
	const struct linked_instruction *all = code->all.items;
	size_t at = PARTITION_POINT(i, 0, code->all.count, all[i].decoded.address < address);
	return at < code->all.count && all[at].decoded.address == address ? (uint32_t)at
									  : NO_INSTRUCTION;
}

void flow_graph_read(struct flow_graph *code, struct bytes bytes, uint64_t address)
{
	struct data_instruction next;
	for (size_t at = 0; x86_64_decode_data((struct bytes){ bytes.data + at, bytes.size - at },
					       address + at, &next);
	     at += next.size)
		*VECTOR_PUSH(&code->all) =
			(struct linked_instruction){ next, NO_INSTRUCTION, NO_INSTRUCTION };
	struct linked_instruction *all = code->all.items;
	for (uint32_t i = 0; i < code->all.count; i++) {
		uint64_t address_to = all[i].decoded.target;
		uint32_t target = address_to ? flow_graph_find(code, address_to) : NO_INSTRUCTION;
		if (target == NO_INSTRUCTION)
			continue;
		all[i].next_jump = all[target].first_jump;
		all[target].first_jump = i;
	}
	// Padding that nothing leads to leads nowhere, so what follows it is known for an entry.
	for (uint32_t i = 1; i < code->all.count; i++)
		if (all[i].decoded.is_padding && !all[i - 1].decoded.goes_on &&
		    all[i].first_jump == NO_INSTRUCTION)
			all[i].decoded.goes_on = false;
}
