// Stacks are whole unless something cut them, and then they say so.
#include "support/command.h"
#include "support/given.h"

#define KERNEL_CODE 0xffffffff81000000
#define CPU_PMU_CAPS 28
#define CPUID 9
#define CMDLINE 11

enum function {
	LEAF = 0x1010,
	MIDDLE = 0x1110,
	CALL_OF_LEAF = 0x1120, // In the same function.
	MAIN = 0x1210,
};

static void given_program(void)
{
	given_comm(.name = "app");
	given_mmap(.start = 0x1000, .size = 0x1000, .path = "//anon");
	shell_ok("mkdir -p root/tmp");
	write_text(format("root/tmp/perf-%d.map", DEFAULT_PID),
		   "1000 100 leaf\n1100 100 middle\n1200 100 main\n");
}

static struct words chain_of_depth(size_t depth)
{
	uint64_t *chain = keep(g_new(uint64_t, depth + 1));
	chain[0] = PERF_CONTEXT_USER;
	for (size_t i = 1; i <= depth; i++)
		chain[i] = i == 1 ? LEAF : i == depth ? MAIN : i == 2 ? CALL_OF_LEAF : MIDDLE;
	return (struct words){ chain, depth + 1 };
}

#define SHOW(...) fastreport_ok(__VA_ARGS__, "--symfs", "root")
#define FOLDED(...) SHOW("export", "--format", "folded", ##__VA_ARGS__)

TEST(a_deep_stack_is_whole_in_every_view)
{
	given_program();
	given_sample(.time = 1, .chain = chain_of_depth(3000));
	write_recording();
	SHOW("merge", "perf.data", "-o", "saved.pb.gz");
	assert_contains(SHOW("script"), " main+");
	for (const char *const *input = STRINGS("perf.data", "saved.pb.gz"); *input; input++) {
		assert_contains(FOLDED("-i", *input), "app;main;middle;");
		assert_contains(SHOW("report", "-g", "none", "-i", *input), "[.] main");
		assert_same_text(FOLDED("-i", *input, "--max-stack", "2"),
				 "app;[incomplete: at the depth limit];middle;leaf 1\n");
	}
}

TEST(a_cut_between_the_kernels_frames_and_unwound_ones_is_a_gap)
{
	given_program();
	given_ksymbol(.start = KERNEL_CODE, .size = 0x100, .name = "k");
	uint64_t kernel = KERNEL_CODE + 16;
	given_sample(.time = 1, .kernel = true,
		     .chain = WORDS(PERF_CONTEXT_KERNEL, kernel, kernel, kernel, PERF_CONTEXT_USER,
				    PERF_CONTEXT_KERNEL, PERF_CONTEXT_USER, LEAF, MAIN));
	write_recording();
	SHOW("merge", "perf.data", "-o", "saved.pb.gz");
	for (const char *const *input = STRINGS("perf.data", "saved.pb.gz"); *input; input++)
		assert_same_text(FOLDED("-i", *input, "--max-stack", "2"),
				 "app;main;leaf;[missing callers];k;k 1\n");
}

static const uint16_t kernel_limits[] = { 0, 4, 500 };

TEST_EACH(a_chain_at_the_kernels_limit_is_incomplete, kernel_limits)
{
	given_event(.attr.sample_max_stack = kernel_limits[_i]);
	given_program();
	size_t limit = kernel_limits[_i] ?: 127;
	given_sample(.time = 1, .period = 3, .chain = chain_of_depth(limit - 1));
	given_sample(.time = 2, .period = 5, .chain = chain_of_depth(limit));
	write_recording();
	assert_same_text(shell_ok("fastreport export --format folded --symfs root | "
				  "sed 's/;middle.*;leaf//'"),
			 "app;[incomplete: recorded chain full];main 5\napp;main 3\n");
	assert_contains(fastreport("report").err, "50.0% of 2 stacks are incomplete");
	assert_contains(SHOW("doctor", "--json"), "\"recorded_chain_full\": 1");
}

static void given_calls(uint64_t count, uint64_t period)
{
	uint64_t *field = keep(g_new0(uint64_t, 1 + 3 * count));
	field[0] = count;
	for (uint64_t i = 0; i < count; i++)
		field[1 + 3 * i] = i + 1 < count ? MIDDLE : MAIN;
	given_sample(.time = 1, .ip = LEAF, .period = period, .branches = { field, 1 + 3 * count },
		     .chain = WORDS(PERF_CONTEXT_KERNEL, KERNEL_CODE, PERF_CONTEXT_USER, MAIN));
}

static const uint32_t lbr_sizes[] = { 8, 16, 32 };

TEST_EACH(an_lbr_stack_starts_at_the_sample_and_is_incomplete_when_full, lbr_sizes)
{
	given_event(.sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK,
		    .attr.branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK);
	if (lbr_sizes[_i] == 8) {
		given_feature(CPU_PMU_CAPS, &(uint32_t){ 1 }, sizeof(uint32_t));
		given_string_feature(CPU_PMU_CAPS, "branches");
		given_string_feature(CPU_PMU_CAPS, "8");
	}
	given_string_feature(CPUID,
			     lbr_sizes[_i] == 16 ? "GenuineIntel,6,63,2" : "GenuineIntel,6,85,4");
	given_program();
	given_calls(lbr_sizes[_i] - 1, 3);
	given_calls(lbr_sizes[_i], 5);
	write_recording();
	assert_same_text(shell_ok("fastreport export --format folded --symfs root | "
				  "sed 's/;middle.*;middle//'"),
			 "app;[incomplete: LBR full];main;leaf 5\napp;main;leaf 3\n");
}

TEST(a_printed_tree_is_bounded_and_its_totals_are_right)
{
	given_program();
	for (size_t depth = 200; depth < 2000; depth++)
		given_sample(.time = depth, .chain = chain_of_depth(depth));
	write_recording();
	const char *report = SHOW("report", "-g", "graph,0");
	assert_contains(report, "[deeper frames left out]");
	ck_assert_uint_lt(strlen(report), 2 << 20);
	assert_contains(shell_ok("fastreport report --symfs root | grep '] main'"), "100.00%");
}

TEST(a_chain_that_perfs_conversion_cut_is_incomplete)
{
	given_feature(CMDLINE, &(uint32_t){ 4 }, sizeof(uint32_t));
	for (const char *const *word = STRINGS("perf", "record", "--call-graph", "dwarf"); *word;
	     word++)
		given_string_feature(CMDLINE, *word);
	given_program();
	given_sample(.time = 1, .period = 3, .chain = chain_of_depth(125));
	given_sample(.time = 2, .period = 5, .chain = chain_of_depth(126));
	write_recording();
	assert_same_text(shell_ok("fastreport export --format folded --symfs root | "
				  "sed 's/;middle.*;leaf//'"),
			 "app;[incomplete: recorded chain full];main 5\napp;main 3\n");
}
