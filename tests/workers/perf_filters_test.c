// perf's rarer ways to choose samples and frames: switches, sockets, addresses, callees and
// branches.
#include "support/toy.h"

enum {
	WORK,
	BEGIN,
	END
};

// The periods tell the samples apart.
static void given_switches(void)
{
	given_event(.name = "work");
	given_event(.name = "begin:u");
	given_event(.name = "end");
	static const int events[] = { WORK, END, BEGIN, WORK, BEGIN, END, WORK, BEGIN, WORK };
	for (int i = 8; i >= 4; i--) // Files are not in time order.
		given_sample(.time = 10 + i, .event = events[i], .period = 1 + i, .ip = 1);
	for (int i = 0; i < 4; i++) // Those of one time keep theirs.
		given_sample(.time = 5, .event = events[i], .period = 1 + i, .ip = 1);
	write_recording();
}

static const struct {
	const char *options, *periods;
} switches[] = {
	{ "--switch-on begin", "456789" },
	{ "--switch-off end", "1" },
	{ "--switch-on begin --switch-off end", "459" },
	{ "--switch-on begin:u --switch-off end --show-on-off-events", "345689" },
	{ "--switch-on begin --switch-off begin", "49" },
};

TEST_EACH(events_switch_the_samples_on_and_off, switches)
{
	given_switches();
	ck_assert_str_eq(
		shell_ok("fastreport script -F period %s | tr -d ' \n'", switches[_i].options),
		switches[_i].periods);
}

TEST(what_is_switched_off_is_no_part_of_the_whole)
{
	given_switches();
	assert_contains(fastreport_ok("report", "--switch-on", "begin", "--switch-off", "end"),
			"of event 'work'\n# Event count (approx.): 13\n");
}

static const struct {
	const char *command, *message;
	int status;
} refusals[] = {
	{ "fastreport script --switch-off en",
	  "--switch-off names no event of perf.data, which has work, begin:u, end", 1 },
	{ "fastreport script --switch-on end -i - < perf.data", "save it to a file", 2 },
	{ "fastreport merge perf.data -o saved && fastreport -i saved --switch-on end",
	  "the order of samples", 1 },
	{ "fastreport --socket-filter 0", "does not say where its CPUs are", 1 },
	{ "fastreport --branch-history", "record with `perf record -b`", 1 },
	{ "fastreport --ignore-callees '('", "--ignore-callees: '(' is no regular expression", 2 },
};

TEST_EACH(what_cannot_be_done_is_refused, refusals)
{
	given_switches();
	struct outcome outcome = shell("%s", refusals[_i].command);
	ck_assert_int_eq(outcome.status, refusals[_i].status);
	assert_contains(outcome.err, refusals[_i].message);
}

TEST(a_socket_is_the_cpus_that_the_header_puts_there)
{
	enum {
		NRCPUS = 7,
		CPU_TOPOLOGY = 13
	};
	given_feature(NRCPUS, (uint32_t[]){ 3, 3 }, 8);
	given_feature(CPU_TOPOLOGY, (uint32_t[]){ 0, 0, 0, 1, 0, 0, 1, 1 }, 32);
	for (uint32_t cpu = 0; cpu < 4; cpu++)
		given_sample(.time = 1 + cpu, .cpu = cpu, .ip = 1);
	write_recording();
	assert_same_text(squeeze(fastreport_ok("report", "-q", "-g", "none", "--no-children", "-s",
					       "cpu", "--socket-filter", "1")),
			 squeeze("25.00% 000\n25.00% 002\n"));
	assert_same_text(
		squeeze(fastreport_ok("-q", "-g", "none", "--no-children", "-s", "socket")),
		"50.00% 001\n25.00% -001\n25.00% 000\n");
}

static const char *folded_rows(const char *options)
{
	return squeeze(
		shell_ok("fastreport -q --no-children -s symbol -g folded,0,count %s", options));
}

TEST(ignored_callees_go_to_the_outermost_match)
{
	given_toy_file("app", "main", "walk", "visit", "hash");
	given_toy_samples(.count = 2, .stack = "main;walk;visit;walk;hash");
	given_toy_samples(.count = 1, .stack = "main;walk");
	given_toy_samples(.count = 1, .stack = "main;hash");
	write_recording();
	const char *expected =
		squeeze("75.00% [.] walk\n3 walk;main\n25.00% [.] hash\n1 hash;main\n");
	assert_same_text(folded_rows("--ignore-callees '^wa'"), expected);
	fastreport_ok("merge", "perf.data", "-o", "saved");
	assert_same_text(folded_rows("--ignore-callees walk -i saved"), expected);
	assert_contains(
		fastreport_ok("report", "--no-children", "-g", "none", "--ignore-callees", "walk"),
		" 75.00% ");
}

static void given_kernel_functions(void)
{
	for (uint64_t i = 1; i <= 5; i++)
		given_ksymbol(.time = 1, .start = i << 12, .size = 0x100,
			      .name = format("f%d", (int)i));
}

TEST(the_list_of_functions_takes_addresses)
{
	given_kernel_functions();
	const uint64_t addresses[] = { 0x1010, 0x1011, 0x1014, 0x2020, 0x3030 };
	for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
		given_sample(.time = 2, .kernel = true, .ip = addresses[i]);
	write_recording();
	const char *command = "fastreport script -G -F ip %s | xargs";
	ck_assert_str_eq(shell_ok(command, "-S 0x1010,f3"), "1010 3030\n");
	ck_assert_str_eq(shell_ok(command, "-S 0x1010,0x2000 --addr-range 4"), "1010 1011 2020\n");
}

TEST(a_history_has_each_loop_once_and_then_the_older_callers)
{
	given_event(.sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK);
	given_kernel_functions();
	// f4 has called f3, which called f2 in a loop and then f1. The history ends within the
	// loop.
	given_sample(.time = 2, .kernel = true,
		     .chain = WORDS(PERF_CONTEXT_KERNEL, 0x1008, 0x3025, 0x4005, 0x5005),
		     .branches = WORDS(6, 0x3020, 0x1000, 0, 0x2010, 0x3015, 0, 0x3010, 0x2000, 0,
				       0x2010, 0x3015, 0, 0x3010, 0x2000, 0, 0, 0, 0));
	write_recording();
	assert_contains(squeeze(fastreport_ok("report", "--branch-history", "-g", "folded,count")),
			"\n1 f1 +8;f1 +0;f3 +32;f3 +21;f2 +16 (iter:1);f2 +0;f3 +16;f4 +5;f5 +5");
}

TEST(any_event_of_a_group_can_order_its_rows)
{
	given_event(.name = "first");
	given_event(.name = "second");
	given_kernel_functions();
	given_sample(.time = 2, .kernel = true, .ip = 0x1000);
	given_sample(.time = 3, .kernel = true, .ip = 0x2000, .event = 1);
	write_recording();
	const char *command = "fastreport -q -g none -s symbol --group %s | grep -o 'f.' | xargs";
	ck_assert_str_eq(shell_ok(command, ""), "f1 f2\n");
	ck_assert_str_eq(shell_ok(command, "--group-sort-idx 1"), "f2 f1\n");
}
