// What `report` and `script` make of the CPU's notes on branches.
#include "support/command.h"
#include "support/given.h"

#define MISSED 1
#define HIT 2
#define ABORT 8
#define CYCLES(count) ((count) << 4)
#define CONDITIONAL (1 << 20)
#define CALL (4 << 20)

// The function fN starts at 0xN000.
static void given_functions(void)
{
	for (uint64_t i = 1; i <= 5; i++)
		given_ksymbol(.time = 1, .start = i << 12, .size = 0x100,
			      .name = format("f%d", (int)i));
}

// f2 calls f1, which jumps ahead.
static void given_jumps(void)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK);
	given_functions();
	for (uint64_t i = 0; i < 4; i++)
		given_sample(.time = 2 + i, .kernel = true, .ip = 0x1028,
			     .branches = WORDS(2, 0x1008, 0x1020,
					       (i ? HIT : MISSED) | CONDITIONAL | CYCLES(2 + 2 * i),
					       0x2010, 0x1000,
					       HIT | CALL | (i < 2 ? ABORT : 0) | CYCLES(20)));
}

static const char *report(const char *options)
{
	write_recording();
	return squeeze(shell_ok("fastreport report -q %s", options));
}

#define JUMP "f1 +32 (COND_FWD predicted:75.0%)"
#define CALLEE "f1 +0 (CALL CROSS_4K abort:50.0%)"

TEST(a_history_tells_of_each_branch_and_of_all_in_a_row)
{
	given_jumps();
	const char *text = report("--branch-history -g folded,count");
	assert_matches(text, "^100.00% f1\\+40 .* 87.5% 2 12$");
	assert_contains(text, "4 f1 +40;" JUMP ";f1 +8 (cycles:5);" CALLEE ";f2 +16 (cycles:20)\n");
	assert_contains(report("--branch-history -g folded,count,caller"),
			"4 f2 +16 (cycles:20);" CALLEE ";f1 +8 (cycles:5);" JUMP ";f1 +40\n");
	// The row of f1 +8 has only the part of the history from there on.
	assert_contains(report("--branch-history --children -g folded,count,callee"),
			"\n4 f1 +8 (cycles:5);" CALLEE ";f2 +16 (cycles:20)\n");
}

TEST(a_loop_has_its_further_rounds_and_their_cycles)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK);
	given_functions();
	given_sample(.time = 2, .kernel = true, .ip = 0x1010,
		     .branches = WORDS(4, 0x1020, 0x1010, CYCLES(3), 0x1020, 0x1010, CYCLES(5),
				       0x1020, 0x1010, CYCLES(9), 0x2010, 0x1000, 0));
	const char *text = report("--branch-history -g folded,count");
	assert_matches(text, "^100.00% .* - 0 3$");
	assert_contains(text, "1 f1 +16;f1 +32 (cycles:3 iter:2 avg_cycles:7);f1 +0;f2 +16\n");
}

TEST(a_graph_takes_branches_without_their_counts)
{
	given_jumps();
	assert_contains(report("-s symbol -g folded,count,address,branch"),
			"4 f1 +40;f1 +32;f1 +8;f1 +0;f2 +16\n");
	ck_assert(!strchr(report("--branch-history --hide f2"), '('));
}

TEST(branches_sort_by_their_ends_and_flags)
{
	given_jumps();
	assert_same_text(
		report("-s addr_from,addr_to,abort,in_tx"),
		squeeze("50.00% [k] f1+0x8 [k] f1+0x20 . .\n25.00% [k] f2+0x10 [k] f1+0x0 . .\n"
			"25.00% [k] f2+0x10 [k] f1+0x0 A .\n"));
	assert_contains(report("-s srcline_from,srcline_to,cycles"), "50.00% f2+16 f1+0 20\n");
	assert_contains(report("-s symoff,symbol_size"), "100.00% [k] f1+0x28 256");
}

TEST(a_block_has_the_cycles_of_the_branch_that_ends_it)
{
	given_jumps();
	// From f1 to f3 there is no straight way.
	given_sample(.time = 9, .kernel = true, .ip = 0x1000,
		     .branches = WORDS(2, 0x3008, 0x1000, CYCLES(100), 0x2010, 0x1000, 0));
	assert_same_text(report("--total-cycles"),
			 squeeze("10.00% 20 100.00% 5 [f1+0 -> f1+8] f1\n"));
	ck_assert_str_eq(report("--total-cycles --percent-limit 11"), squeeze(""));
}

static const char *chains(const char *options)
{
	write_recording();
	return shell_ok("fastreport script -F ip %s | awk -v RS= '{ $1 = $1; print }'", options);
}

// The ring has four slots.
TEST(a_deep_stack_gets_the_calls_that_the_ring_has_lost)
{
	enum {
		CPU_PMU_CAPS = 28
	};
	given_event(.sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK,
		    .attr.branch_sample_type =
			    PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_HW_INDEX);
	given_feature(CPU_PMU_CAPS, &(uint32_t){ 1 }, 4);
	given_string_feature(CPU_PMU_CAPS, "branches");
	given_string_feature(CPU_PMU_CAPS, "4");
	given_mmap(.start = 1, .size = 0x1000, .path = "/a.so");
#define C(from) from, from + 1, 0
	given_sample(.time = 1, .ip = 9, .branches = WORDS(3, 2, C(0x30), C(0x20), C(0x10)));
	given_sample(.time = 2, .ip = 9,
		     .branches = WORDS(4, 1, C(0x60), C(0x50), C(0x40), C(0x30)));
	given_sample(.time = 3, .ip = 9, .tid = 7,
		     .branches = WORDS(4, 2, C(0x70), C(0x60), C(0x50), C(0x40)));
	given_sample(.time = 4, .ip = 9,
		     .branches = WORDS(4, 2, C(0x70), C(0x60), C(0x50), C(0x40)));
	given_sample(.time = 5, .ip = 9,
		     .branches = WORDS(4, 3, C(0x70), C(0x60), C(0x50), C(0x40)));
	assert_same_text(chains("--stitch-lbr"), "9 30 20 10\n9 60 50 40 30 20 10\n9 70 60 50 40\n"
						 "9 70 60 50 40 30 20 10\n9 70 60 50 40\n");
	assert_contains(chains(""), "\n9 60 50 40 30\n");
}
