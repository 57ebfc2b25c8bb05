#include "output/pgo/function_code.h"

#include "base/search.h"

#define LONGEST_RUN ((uint64_t)1 << 20)

static void decode(struct function_code *code, const struct code_profile *profile,
		   const struct program_function *symbol)
{
	struct bytes all = program_bytes_from(profile->program, symbol->start);
	all.size = MIN(all.size, symbol->size);
	for (size_t at = 0; at < all.size;) {
		struct instruction found =
			profile->arch->decode((struct bytes){ all.data + at, all.size - at });
		uint64_t address = symbol->start + at;
		bool has_target = found.distance || instruction_jumps_directly(&found);
		uint8_t size = found.size ?: profile->arch->instruction_alignment ?: 1;
		*VECTOR_PUSH(&code->instructions) = (struct counted_instruction){
			.address = address,
			.target = has_target ? address + (uint64_t)found.distance : ELSEWHERE,
			.flow = found.flow,
			.size = size,
		};
		at += size;
	}
}

struct counted_instruction *function_code_at(const struct function_code *code, uint64_t address)
{
	struct counted_instruction *all = code->instructions.items;
	size_t at = PARTITION_POINT(i, 0, code->instructions.count, all[i].address < address);
	return at < code->instructions.count && all[at].address == address ? &all[at] : NULL;
}

static bool always_branches(enum flow flow)
{
	return flow == FLOW_JUMP || flow == FLOW_RETURN || flow == FLOW_INDIRECT;
}

// For each instruction, how many before it always branch. For g_free().
static size_t *count_barriers(const struct function_code *code)
{
	size_t *barriers = g_new0(size_t, code->instructions.count + 1);
	for (size_t i = 0; i < code->instructions.count; i++)
		barriers[i + 1] = barriers[i] + always_branches(code->instructions.items[i].flow);
	return barriers;
}

// Leaves in `count` the runs that start at an instruction, and in `went_on` those that end there.
// A CPU can lose branches, as at a context switch: then a run goes backwards, or through a jump.
static void mark_runs(struct function_code *code, struct trace_slice arrivals)
{
	const struct counted_instruction *all = code->instructions.items;
	g_autofree size_t *barriers = count_barriers(code);
	for (size_t i = 0; i < arrivals.count; i++) {
		const struct trace *trace = &arrivals.items[i];
		if (trace->end == ELSEWHERE)
			continue;
		struct counted_instruction *first = function_code_at(code, trace->to);
		struct counted_instruction *last = function_code_at(code, trace->end);
		code->runs += trace->count;
		if (!first || !last || trace->end - trace->to > LONGEST_RUN ||
		    barriers[first - all] != barriers[last - all]) {
			code->bad_runs += trace->count;
			continue;
		}
		first->count += trace->count;
		last->went_on += trace->count;
	}
}

void function_code_read(struct function_code *code, const struct code_profile *profile,
			const struct counted_function *function)
{
	code->instructions.count = 0;
	code->runs = code->bad_runs = 0;
	decode(code, profile, function->symbol);
	mark_runs(code, function->arrivals);
	uint64_t open_runs = 0;
	for (size_t i = 0; i < code->instructions.count; i++) {
		struct counted_instruction *instruction = &code->instructions.items[i];
		instruction->count += open_runs;
		open_runs = instruction->went_on = instruction->count - instruction->went_on;
	}
}

void function_code_deinit(struct function_code *code)
{
	g_free(code->instructions.items);
}

bool is_return_at(const struct code_profile *profile, uint64_t address)
{
	struct bytes code = program_bytes_from(profile->program, address);
	if (!code.size)
		return false;
	struct instruction found = profile->arch->decode(code);
	return found.flow == FLOW_RETURN && !found.jumps_indirectly;
}
