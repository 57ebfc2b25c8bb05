// Our frames against the true ones, and our names against the chains that the programs are known
// to have.
#include "support/stacks.h"

// With libc's debug file its frames have names; without, they do not.
#define LIBC_FRAMES "(?:[^<]+ < )+"

static struct found sample_and_check(const char *const *argv, unsigned stack_size)
{
	const char *recording = record_with_sampler(.argv = argv, .stack_size = stack_size);
	struct found found = find_stacks_both_ways();
	assert_true_stacks(found, read_truth(recording));
	return found;
}

static struct found stacks_of(const char *program)
{
	return sample_and_check(STRINGS(program), 0);
}

static const struct build {
	const char *compiler, *linker, *flags;
} builds[] = {
	{ "gcc", "bfd", "-O2" },
	{ "gcc", "bfd", "-O0" },
	{ "gcc", "bfd", "-O2 -no-pie -fno-omit-frame-pointer" },
	{ "gcc", "lld", "-O2" },
	{ "clang", "bfd", "-O2" },
	{ "clang", "lld", "-O2" },
};

static const char *build(const char *source, const struct build *how)
{
	require_tool(format("ld.%s", how->linker));
	return compile(.source = source, .compiler = how->compiler,
		       .flags = format("-g -fuse-ld=%s %s", how->linker, how->flags));
}

TEST_EACH(a_chain_through_a_libc_callback_is_whole, builds)
{
	struct found found = stacks_of(build("callback.c", &builds[_i]));
	assert_chains(found, "leaf",
		      "^(burn \\(inlined\\) < )?leaf < compare < \\w*bsearch\\S* < search < "
		      "middle \\(inlined\\) < outer < main < " LIBC_FRAMES "_start$");
	ck_assert_uint_gt(count_chains(found, "^burn \\(inlined\\) < leaf"), 0);
}

TEST_EACH(prologues_epilogues_and_realigned_frames_unwind, builds)
{
	struct found found = sample_and_check(STRINGS(build("frames.c", &builds[_i]), "120"), 0);
	assert_chains(found, "many_registers",
		      "^many_registers < variable_size < realigned < main < " LIBC_FRAMES
		      "_start$");
}

TEST(a_stack_from_makecontext_is_complete)
{
	record_with_sampler(.argv = STRINGS(compile(.source = "fiber.c"), "30"));
	struct found found = find_stacks_both_ways();
	assert_chains(found, "leaf", "leaf < fiber < [^<]+$");
	for (size_t i = 0; i < found.count; i++)
		if (strstr(found.stacks[i].chain, "leaf < "))
			ck_assert_int_eq(found.stacks[i].end, STACK_COMPLETE);
}

TEST(a_stripped_program_keeps_its_frames_and_exported_names)
{
	struct found found =
		stacks_of(compile(.source = "callback.c", .flags = "-O2 -s -rdynamic"));
	assert_chains(found, "leaf",
		      "^leaf < compare < \\w*bsearch\\S* < search < outer < main < ");
}

TEST(a_stripped_program_without_exports_gets_no_made_up_names)
{
	struct found found = stacks_of(compile(.source = "callback.c", .flags = "-O2 -s"));
	ck_assert_uint_gt(count_chains(found, "^\\? < \\? < \\w*bsearch\\S* < \\? < \\? < \\? < "),
			  0);
}

TEST(a_static_program_unwinds_without_a_search_table)
{
	const char *program =
		compile(.source = "callback.c", .flags = "-O1 -g -static", .with_sampler = true);
	const char *recording = record_with_sampler(.argv = STRINGS(program), .linked_in = true);
	struct found found = find_stacks();
	assert_true_stacks(found, read_truth(recording));
	assert_chains(found, "leaf",
		      "leaf < compare < bsearch < search < .* < main < .* < _start$");
}

TEST(nested_signal_handlers_lead_back_to_the_interrupted_code)
{
	// A signal frame holds all the vector registers: on some CPUs, over 10 KB.
	struct found found = sample_and_check(STRINGS(compile(.source = "signals.c")), 60000);
	assert_chains(found, "leaf",
		      "leaf < on_second < " LIBC_FRAMES "on_first < " LIBC_FRAMES
		      "interrupted < main < " LIBC_FRAMES "_start$");
}

TEST(a_handler_on_its_own_stack_leads_to_the_interrupted_frame_and_says_why_no_further)
{
	const char *program = compile(.source = "signals.c", .flags = "-O2 -g -DOWN_STACK");
	struct found found = sample_and_check(STRINGS(program), 60000);
	assert_chains(found, "leaf", "leaf < on_second < " LIBC_FRAMES "on_first < [^<]+ < ");
	for (size_t i = 0; i < found.count; i++)
		if (count_occurrences(found.stacks[i].chain, "on_first"))
			ck_assert_str_eq(stack_end_name(found.stacks[i].end), "on another stack");
}

TEST(each_thread_has_its_own_name_and_stack)
{
	struct found found = stacks_of(compile(.source = "threads.c"));
	assert_chains(found, "leaf", "leaf < (descend < ){1,3}worker < ");
	unsigned seen = 0;
	for (size_t i = 0; i < found.count; i++) {
		const struct found_stack *stack = &found.stacks[i];
		if (count_occurrences(stack->chain, "leaf") == 0)
			continue;
		size_t number = count_occurrences(stack->chain, "descend");
		ck_assert_str_eq(stack->thread_name, format("worker-%zu", number));
		seen |= 1U << number;
	}
	ck_assert_uint_eq(seen, 1U << 1 | 1U << 2 | 1U << 3);
}

static const unsigned stack_sizes[] = { 8, 512, 8192 };

TEST_EACH(a_stack_that_outgrows_its_copy_keeps_the_frames_within_it, stack_sizes)
{
	struct found found =
		sample_and_check(STRINGS(compile(.source = "deep.c")), stack_sizes[_i]);
	size_t cut = 0;
	for (size_t i = 0; i < found.count; i++) {
		if (found.stacks[i].end != STACK_COMPLETE &&
		    count_occurrences(found.stacks[i].chain, "leaf")) {
			ck_assert_str_eq(stack_end_name(found.stacks[i].end),
					 "stack copy too small");
			cut++;
		}
	}
	ck_assert_uint_gt(cut, 0);
}

TEST(libraries_loaded_at_one_address_keep_their_own_rules_and_names)
{
	const char *first = compile(.source = "plugin.c", .output = "first.so",
				    .flags = "-O2 -g -shared -fPIC -DWORK=first_work");
	const char *second =
		compile(.source = "plugin.c", .output = "second.so",
			.flags = "-O2 -g -shared -fPIC -DWORK=other_work -DFRAME_SIZE=500");
	const char *host = compile(.source = "plugin_host.c", .libs = "-ldl");
	struct found found = sample_and_check(STRINGS(host, "25", first, second, first), 0);
	assert_chains(found, "first_work", "first_work < run_plugin < main < ");
	assert_chains(found, "other_work", "other_work < run_plugin < main < ");
}

TEST(a_rebuilt_program_lends_neither_names_nor_unwind_rules)
{
	record_with_sampler(.argv = STRINGS(compile(.source = "callback.c")));
	compile(.source = "callback.c", .flags = "-O2 -g -Dleaf=impostor");
	struct found found = find_stacks();
	ck_assert_uint_eq(count_chains(found, "impostor|compare|outer"), 0);
	ck_assert_uint_gt(count_ends(found, STACK_BUILD_ID_DIFFERS), found.count / 2);
}
