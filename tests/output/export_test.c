#include "support/command.h"
#include "support/given_wall.h"
#include "support/known_profile.h"
#include "support/web.h"

#define EXPORT(format, ...)                                                                        \
	fastreport_ok("export", WITH_JIT_NAMES, "--format", format, ##__VA_ARGS__)

TEST(folded_stacks_are_sorted_sums_of_the_periods_of_one_event)
{
	write_known_profile("perf.data", 30);
	struct outcome folded = fastreport("export", WITH_JIT_NAMES, "--format", "folded");
	assert_same_text(folded.out,
			 "[a:b] </script>&\";main;render;[lib.so] 10000000\n"
			 "[a:b] </script>&\";main;render;f::<[u8: 2]> <!--<img src=x> 40000000\n"
			 "server;main;parse 30000000\n"
			 "server;main;parse;sys_read 10000000\n"
			 "server;main;walk;walk;walk 10000000\n");
	assert_contains(folded.err, "shows cpu-clock; --event chooses another: page-faults");
	assert_same_text(EXPORT("folded", "--event", "page-faults"),
			 "server;[incomplete: file missing];[lib.so] 35\n");
}

TEST(filters_apply_to_exports)
{
	write_known_profile("perf.data", 30);
	assert_same_text(EXPORT("folded", "--focus", "parse", "--hide", "sys_read|main"),
			 "server;parse 40000000\n");
	struct outcome empty = fastreport("export", "--format", "folded", "--comms", "nobody");
	ck_assert_int_eq(empty.status, 0);
	assert_same_text(empty.out, "");
	assert_contains(empty.err, "no sample passes the filters");
}

static const struct {
	const char *name, *folded;
} awkward_names[] = {
	{ "two\nlines\r", "two\\x0alines\\x0d" },
	{ "tab\t\xff", "tab\\x09\\xff" },
	{ "line\u2028end é", "line\\xe2\\x80\\xa8end é" },
	{ "worker 12", "worker_12" },
	{ " both ends ", "_both ends_" },
	{ "# comment", "#_comment" },
};

TEST_EACH(no_name_becomes_syntax_in_folded_stacks, awkward_names)
{
	const uint64_t address = 0xffffffffa0000000;
	given_comm(.name = awkward_names[_i].name);
	given_ksymbol(.start = address, .size = 16, .name = awkward_names[_i].name);
	given_sample(.time = 1, .kernel = true, .ip = address, .period = 5);
	write_recording();
	const char *folded = awkward_names[_i].folded;
	assert_same_text(EXPORT("folded"), format("%s;%s 5\n", folded, folded));
}

TEST(names_that_fold_to_the_same_text_share_a_line)
{
	given_comm(.name = "app");
	uint64_t first = given_jit_function("a;b"), second = given_jit_function("a:b");
	given_sample(.time = 1, .ip = first, .period = 2);
	given_sample(.time = 2, .ip = second, .period = 3);
	write_recording();
	assert_same_text(EXPORT("folded"), "app;a:b 5\n");
}

// Folds the text of `script -F comm,period,ip,sym` the plain way.
static const char *const fold_script =
	"awk '/^[^\\t]/ { comm = $1; period = $2; stack = \"\"; next } "
	"NF { stack = \";\" $2 stack; next } { sums[comm stack] += period } "
	"END { for (key in sums) print key, sums[key] }'";

TEST(folded_stacks_equal_the_samples_folded_one_by_one)
{
	write_random_profile();
	assert_same_text(shell_ok("fastreport export --symfs . --format folded | sort"),
			 shell_ok("fastreport script --symfs . -F comm,period,ip,sym | %s | sort",
				  fold_script));
}

static const char *const formats[] = { "folded", "firefox" };

TEST_EACH(exports_do_not_depend_on_the_workers, formats)
{
	write_random_profile();
	const char *serial = EXPORT(formats[_i], "--jobs", "1");
	assert_same_text(EXPORT(formats[_i], "--jobs", "3"), serial);
	assert_same_text(EXPORT(formats[_i], "--jobs", "8", "--split", "cpu"), serial);
}

TEST(export_says_what_is_wrong_and_spares_its_input)
{
	write_known_profile("perf.data", 30);
	struct outcome outcome = fastreport("export");
	ck_assert_int_eq(outcome.status, 2);
	assert_contains(outcome.err, "--format, with one of: folded");
	ck_assert_int_eq(fastreport("export", "--format", "xml").status, 2);
	outcome = fastreport("export", "--format", "folded", "-s", "dso");
	assert_contains(outcome.err, "--sort is only for --format json");
	outcome = fastreport("export", "--format", "folded", "-o", "./perf.data");
	assert_contains(outcome.err, "would replace or change the input");
	outcome = fastreport("export", "--format", "firefox", "-o", "/dev/full");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "cannot write to /dev/full: No space left");
}

PLAIN_TEST(flamegraph_pl_shows_our_totals)
{
	const char *program = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl";
	if (!g_file_test(program, G_FILE_TEST_EXISTS))
		program = require_tool("flamegraph.pl");
	write_known_profile("perf.data", 30);
	EXPORT("folded", "-o", "stacks");
	struct outcome svg = run("perl", program, "stacks");
	assert_same_text(svg.err, "");
	assert_contains(svg.out, "all (100,000,000 samples, 100%)");
	assert_contains(svg.out, "parse (40,000,000 samples, 40.00%)");
	assert_contains(svg.out, "[a:b] (/script)&amp;&quot; (50,000,000 samples, 50.00%)");
}

PLAIN_TEST(speedscope_shows_our_totals)
{
	require_chromium();
	write_known_profile("perf.data", 30);
	EXPORT("folded", "-o", "folded.txt");
	write_text("script.txt", fastreport_ok("script", WITH_JIT_NAMES, "--event", "cpu-clock",
					       "--time", "0,6", "--comms", "server"));
	run_web_script("speedscope_test.js");
}

PLAIN_TEST(the_firefox_profiler_shows_our_totals)
{
	write_known_profile("perf.data", 30);
	EXPORT("firefox", "-o", "known.json");
	record_inlining_program("real.data");
	fastreport_ok("export", "-i", "real.data", "--format", "firefox", "-o", "real.json");
	forget_recording();
	write_lock_and_disk();
	EXPORT("firefox", "--wall", "-o", "wall.json");
	run_web_script("firefox_test.js");
}
