#include "output/pgo/basic_blocks.h"

#include "base/search.h"

#define MOST_STEPS_TO_BOUND 8
#define MOST_CASES 4096

struct finder {
	const struct code_profile *profile;
	const struct counted_function *function;
	const struct function_code *code;
	bool *starts;
	VECTOR(struct jump_table) tables; // All that its instructions may refer to.
};

static void start_block_at(const struct finder *finder, uint64_t address)
{
	const struct counted_instruction *first = function_code_at(finder->code, address);
	if (first)
		finder->starts[first - finder->code->instructions.items] = true;
}

// A branch and the jump after it are the two ways out of one block.
static bool is_two_way(const struct function_code *code, const struct counted_instruction *branch)
{
	return branch[1].flow == FLOW_JUMP && function_code_at(code, branch[0].target) &&
	       function_code_at(code, branch[1].target);
}

static void add_direct_targets(const struct finder *finder)
{
	const struct counted_instruction *all = finder->code->instructions.items;
	size_t count = finder->code->instructions.count;
	for (size_t i = 0; i < count; i++) {
		if (all[i].flow == FLOW_BRANCH && i + 1 < count &&
		    !is_two_way(finder->code, &all[i]))
			finder->starts[i + 1] = true;
		if (all[i].flow != FLOW_CALL)
			start_block_at(finder, all[i].target);
	}
}

static bool is_cold_part_of(const struct program_function *part,
			    const struct program_function *whole)
{
	return g_str_has_prefix(part->name, whole->name) &&
	       g_str_has_prefix(part->name + strlen(whole->name), ".cold");
}

// The cold part that the function jumps to, or the reverse. NULL if there is none.
static const struct program_function *find_other_part(const struct finder *finder)
{
	const struct program_function *own = finder->function->symbol;
	for (size_t i = 0; i < finder->code->instructions.count; i++) {
		const struct program_function *other = program_function_at(
			finder->profile->program, finder->code->instructions.items[i].target);
		if (other && (is_cold_part_of(other, own) || is_cold_part_of(own, other)))
			return other;
	}
	return NULL;
}

static void add_targets_of_other_part(const struct finder *finder)
{
	const struct counted_function other = { .symbol = find_other_part(finder) };
	if (!other.symbol)
		return;
	struct function_code code = { 0 };
	function_code_read(&code, finder->profile, &other);
	for (size_t i = 0; i < code.instructions.count; i++)
		start_block_at(finder, code.instructions.items[i].target);
	function_code_deinit(&code);
}

// Those of indirect jumps show only so.
static void add_recorded_targets(const struct finder *finder)
{
	struct trace_slice arrivals = finder->function->arrivals;
	for (size_t i = 0; i < arrivals.count; i++) {
		const struct trace *trace = &arrivals.items[i];
		if (trace->from != ELSEWHERE && !is_return_at(finder->profile, trace->from))
			start_block_at(finder, trace->to);
	}
}

static struct bytes bytes_of(const struct finder *finder, const struct counted_instruction *of)
{
	return program_bytes_from(finder->profile->program, of->address);
}

// By the check of its range that comes before a switch's jump. 0 if there is none.
static uint32_t count_cases(const struct finder *finder, size_t jump)
{
	const struct counted_instruction *all = finder->code->instructions.items;
	for (size_t at = jump; at > 1 && jump - at < MOST_STEPS_TO_BOUND; at--) {
		if (all[at - 1].flow != FLOW_BRANCH)
			continue;
		uint32_t last =
			finder->profile->arch->decode(bytes_of(finder, &all[at - 2])).compared_with;
		return last && last < MOST_CASES ? last + 1 : 0;
	}
	return 0;
}

// False unless all of them are code.
static bool read_cases(const struct finder *finder, struct jump_table table, uint32_t count,
		       uint64_t *cases)
{
	const struct program *program = finder->profile->program;
	struct bytes bytes = program_bytes_from(program, table.address);
	struct cursor c = cursor_over(bytes.data, bytes.size);
	for (uint32_t i = 0; i < count; i++) {
		cases[i] = table.is_relative ? table.address + (uint64_t)(int32_t)cursor_u32(&c)
					     : cursor_u64(&c);
		if (c.overrun || !program_function_at(program, cases[i]))
			return false;
	}
	return true;
}

// Whether the jump was seen, and never went elsewhere.
static bool explains_jump(const struct finder *finder, uint64_t jump, const uint64_t *cases,
			  uint32_t count)
{
	struct trace_slice all = finder->function->departures;
	size_t first = PARTITION_POINT(i, 0, all.count, all.items[i].from < jump), at = first;
	for (; at < all.count && all.items[at].from == jump; at++) {
		uint32_t number = 0;
		while (number < count && cases[number] != all.items[at].to)
			number++;
		if (number == count)
			return false;
	}
	return at > first;
}

// A case that was only ever fallen into shows in no branch. A table's address may be loaded long
// before its jump, so the recorded targets tell which table that uses.
static void add_cases(const struct finder *finder, size_t jump)
{
	uint32_t count = count_cases(finder, jump);
	uint64_t cases[MOST_CASES];
	for (size_t i = 0; count && i < finder->tables.count; i++) {
		if (!read_cases(finder, finder->tables.items[i], count, cases) ||
		    !explains_jump(finder, finder->code->instructions.items[jump].address, cases,
				   count))
			continue;
		for (uint32_t number = 0; number < count; number++)
			start_block_at(finder, cases[number]);
		return;
	}
}

static void add_table_targets(struct finder *finder)
{
	const struct counted_instruction *all = finder->code->instructions.items;
	size_t count = finder->code->instructions.count;
	for (size_t i = 0; i < count; i++) {
		struct bytes bytes = bytes_of(finder, &all[i]);
		struct jump_table table = finder->profile->arch->jump_table(
			cursor_over(bytes.data, bytes.size), all[i].address);
		if (table.address)
			*VECTOR_PUSH(&finder->tables) = table;
	}
	for (size_t i = 0; i < count; i++)
		if (all[i].flow == FLOW_INDIRECT)
			add_cases(finder, i);
	g_free(finder->tables.items);
}

bool *find_block_starts(const struct code_profile *profile, const struct counted_function *function,
			const struct function_code *code)
{
	struct finder finder = { profile, function, code,
				 .starts = g_new0(bool, code->instructions.count) };
	add_direct_targets(&finder);
	add_targets_of_other_part(&finder);
	add_recorded_targets(&finder);
	if (profile->arch->jump_table)
		add_table_targets(&finder);
	return finder.starts;
}
