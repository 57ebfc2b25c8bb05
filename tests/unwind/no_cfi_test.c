// Code without unwind tables, sampled at chosen instructions with chosen stacks.
#include "support/without_cfi.h"

// The words lie below outer()'s return address and frame, whose address is in %rbp.
static const char *unwind(uint64_t pc, struct words inner)
{
	static uint64_t time = 10;
	uint64_t *stack = keep(g_new(uint64_t, inner.count + 3));
	memcpy(stack, inner.items, inner.count * sizeof(*stack));
	memcpy(stack + inner.count, (uint64_t[]){ label("in_outer"), 0, label("in_start") }, 24);
	given_sample(.time = time++, .ip = pc, .sp = STACK_BASE,
		     .bp = STACK_BASE + 8 * (inner.count + 1), .stack = { stack, inner.count + 3 });
	return last_outcome();
}

static const struct words none = { (const uint64_t[]){ 0 }, 0 };

TEST(a_function_without_a_frame_keeps_its_caller_at_every_instruction)
{
	static const char whole[] = "frameless < outer < _start: complete";
	given_program_without_cfi();
	uint64_t stale = label("in_compiled");
	ck_assert_str_eq(unwind(label("frameless"), none), whole);
	ck_assert_str_eq(unwind(label("pushed"), WORDS(stale)), whole);
	ck_assert_str_eq(unwind(label("in_frameless"), WORDS(stale, stale, stale)), whole);
	ck_assert_str_eq(unwind(label("popped"), none), whole);
	ck_assert_str_eq(unwind(label("stub"), none), "stub < outer < _start: complete");
}

TEST(functions_that_never_return_are_followed_from_their_start)
{
	given_program_without_cfi();
	ck_assert_str_eq(
		unwind(label("spinning"), WORDS(1, label("after_fatal"), label("in_compiled"))),
		"endless < fatal < outer < _start: complete");
}

TEST(a_register_that_a_loop_changes_is_taken_from_its_slot)
{
	given_program_without_cfi();
	given_sample(.time = 10, .ip = label("in_loop"), .sp = STACK_BASE, .bp = 77,
		     .stack = WORDS(STACK_BASE + 16, label("in_outer"), 0, label("in_start")));
	ck_assert_str_eq(last_outcome(), "looping < outer < _start: complete");
}

TEST(a_frame_that_the_code_does_not_explain_ends_the_stack)
{
	given_program_without_cfi();
	ck_assert_str_eq(unwind(label("realigned"), WORDS(label("in_compiled"))),
			 "realigning: no unwind data");
	// What would be the return address follows no call.
	ck_assert_str_eq(unwind(label("popped"), WORDS(label("pushed"))),
			 "frameless: no unwind data");
}

static const char *const argument_movers[] = { "adding", "dropping" };

TEST_EACH(a_return_address_that_is_moved_over_arguments_stays_beside_the_frame, argument_movers)
{
	given_program_without_cfi();
	given_sample(.time = 10, .ip = label(format("in_%s", argument_movers[_i])),
		     .sp = STACK_BASE, .bp = STACK_BASE + 8,
		     .stack = WORDS(7, STACK_BASE + 40, label("in_outer"), 7, 7, 0,
				    label("in_start")));
	ck_assert_str_eq(last_outcome(),
			 format("%s < outer < _start: complete", argument_movers[_i]));
}

TEST(a_path_that_moves_the_return_address_has_the_rule_of_the_path_that_it_joins)
{
	given_program_without_cfi();
	ck_assert_str_eq(unwind(label("padded"), none), "padding < outer < _start: complete");
	ck_assert_str_eq(unwind(label("in_padding"), WORDS(label("in_compiled"))),
			 "padding: no unwind data");
}

TEST(a_new_thread_begins_where_its_parent_has_callers)
{
	given_program_without_cfi();
	ck_assert_str_eq(unwind(label("spawned"), none), "spawn < outer < _start: complete");
	ck_assert_str_eq(unwind(label("spawned"), WORDS(0)), "spawn: complete");
}

TEST(code_behind_an_indirect_jump_has_the_frame_of_its_function)
{
	given_program_without_cfi();
	ck_assert_str_eq(unwind(label("in_dispatch"), WORDS(label("in_compiled"), 7)),
			 "dispatch < outer < _start: complete");
}

static const struct {
	const char *first, *second;
	const char *expected;
} roots[] = {
	{ "in_start", "in_start", "frameless < ? < _start: complete" },
	{ "in_child", "in_start", "frameless < ? < ?: complete" },
	// It may be stale, or the return address of a frame between.
	{ "in_compiled", "in_start", "frameless < ?: no unwind data" },
};

TEST_EACH(a_function_that_never_returns_is_complete_only_next_to_the_first_frame, roots)
{
	given_program_without_cfi();
	given_sample(.time = 10, .ip = label("frameless"), .sp = STACK_BASE,
		     .stack = WORDS(label("in_runner"), 1, 2, label(roots[_i].first),
				    label(roots[_i].second)));
	ck_assert_str_eq(last_outcome(), roots[_i].expected);
}

TEST(a_kernel_sample_without_mappings_or_stack_is_in_its_first_exec)
{
	given_program_without_cfi();
	given_sample(.time = 10, .kernel = true, .ip = 0x7f0000001000, .sp = STACK_BASE,
		     .chain = WORDS(PERF_CONTEXT_KERNEL));
	ck_assert_str_eq(last_outcome(), "?: in exec");
}

static uint64_t random_word(GRand *random, const uint64_t *returns, uint64_t code,
			    uint64_t code_size)
{
	switch (g_rand_int_range(random, 0, 7)) {
	case 0:
		return STACK_BASE + 8 * (uint64_t)g_rand_int_range(random, -2, 34);
	case 1:
		return JIT + g_rand_int_range(random, 0, 0x1000);
	case 2:
		return (uint64_t)g_rand_int(random) << g_rand_int_range(random, 0, 64);
	case 3:
	case 4:
		return returns[g_rand_boolean(random)];
	default:
		return code + g_rand_int(random) % code_size;
	}
}

TEST(both_walks_end_alike_on_random_stacks)
{
	given_program_without_cfi();
	given_mmap(.time = 2, .start = JIT, .size = 0x1000, .path = "//anon");
	uint64_t code = label("_start"), size = label("in_compiled") + 2 - code, words[34];
	const uint64_t returns[] = { label("in_outer"), label("in_frameless") };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (uint64_t time = 10; time < 5000; time++) {
		for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
			words[i] = random_word(random, returns, code, size);
		given_sample(.time = time, .ip = words[32], .sp = STACK_BASE, .bp = words[33],
			     .stack = { words, time % 33 });
	}
	write_recording();
	ck_assert_uint_gt(count_chains(find_stacks_both_ways(), " < .* < "), 50);
}
