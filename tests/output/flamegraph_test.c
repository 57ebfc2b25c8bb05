#include <inttypes.h>

#include "support/command.h"
#include "support/given_wall.h"
#include "support/known_profile.h"
#include "support/web.h"

#define FLAMEGRAPH(...) fastreport_ok("flamegraph", WITH_JIT_NAMES, __VA_ARGS__)
#define SVG(...) checked_xml(FLAMEGRAPH("--format", "svg", "-o", "-", ##__VA_ARGS__))

static const char *checked_xml(const char *text)
{
	static const GMarkupParser ignore_all;
	g_autoptr(GMarkupParseContext) parser =
		g_markup_parse_context_new(&ignore_all, 0, NULL, NULL);
	g_autoptr(GError) error = NULL;
	if (g_markup_parse_context_parse(parser, text, -1, &error))
		g_markup_parse_context_end_parse(parser, &error);
	ck_assert_msg(!error, "%s", error->message);
	return text;
}

static size_t size_of(const char *path)
{
	size_t size;
	read_file(path, &size);
	return size;
}

TEST(an_svg_has_exact_totals_and_keeps_names_as_text)
{
	write_known_profile("perf.data", 30);
	const char *svg = SVG("--title", "<b>\x01\uffff");
	assert_contains(svg, "<title>cpu-clock (100000000 ns, 100.00%)</title>");
	assert_contains(svg,
			"<title>[a;b] &lt;/script&gt;&amp;&quot; (50000000 ns, 50.00%)</title>");
	assert_contains(svg,
			"<title>f::&lt;[u8; 2]&gt; &lt;!--&lt;img src=x&gt; (40000000 ns, 40.00%)");
	assert_matches(svg, "<title>parse .*<rect x=\"600.00\" y=\"\\d+\" width=\"469.90\"");
	assert_contains(svg, ">&lt;b&gt;\\x01\\xef\\xbf\\xbf</text>");
	assert_lacks(svg, "<script");
	assert_lacks(svg, "page-faults");
	assert_contains(SVG("--no-thread-names"), "<title>main (100000000 ns, 100.00%)");
	assert_contains(SVG("--comms", "server"), "50000000 ns, the 50.00% that the filters kept");
	assert_contains(SVG("--event", "page-faults"),
			"<title>[incomplete: file missing] (35, 100.00%)");
	assert_lacks(SVG("--comms", "nobody"), "<g>");
}

TEST(a_diff_colours_an_svg_by_change)
{
	write_known_profile("before.data", 10);
	write_known_profile("perf.data", 30);
	const char *svg = SVG("--diff", "before.data");
	assert_matches(svg,
		       "<title>parse \\(40000000 ns, 40.00%, \\+15.00 points\\).*fill=\"#ee5f52\"");
	assert_matches(svg,
		       "<title>render \\(50000000 ns, 50.00%, -12.50 points\\).*fill=\"#6.a.e.\"");
	assert_contains(svg, "perf.data against before.data");
}

TEST(a_diff_matches_a_renamed_binary_and_an_event_with_other_modifiers)
{
	for (int build = 1; build <= 2; build++) {
		forget_recording();
		given_event(.name = build == 1 ? "cycles:P" : "cycles:ppp");
		given_toy_file(format("app-%d", build), "main", "parse");
		given_toy_samples(.count = 1, .stack = "main");
		given_toy_samples(.count = build == 1 ? 1 : 3, .stack = "main;parse");
		write_recording(.path = format("%d.data", build));
	}
	const char *svg = fastreport_ok("flamegraph", "-i", "2.data", "--diff", "1.data",
					"--format", "svg", "-o", "-");
	assert_matches(svg, "<title>main .*100.00%, \\+0.00 points");
	assert_matches(svg, "<title>parse .*75.00%, \\+25.00 points");
}

// 60 samples of main > render and some of main > parse, perhaps below _start.
static void write_with_start(const char *path, bool has_start, const char *thread, unsigned parses)
{
	forget_recording();
	given_comm(.name = thread);
	uint64_t start = given_jit_function("_start"), entry = given_jit_function("main");
	uint64_t parse = given_jit_function("parse"), render = given_jit_function("render");
	for (unsigned i = 0; i < 60 + parses; i++) {
		const uint64_t chain[] = { PERF_CONTEXT_USER, i < 60 ? render : parse, entry,
					   start };
		given_sample(.time = i + 1, .period = 1, .chain = { chain, 3 + has_start });
	}
	write_recording(.path = path);
}

TEST(a_diff_goes_by_function_where_paths_do_not_line_up)
{
	write_with_start("perf.data", true, "app", 40);
	write_with_start("shallow.data", false, "app", 20);
	write_with_start("renamed.data", true, "old-app", 20);
	for (int i = 0; i < 2; i++) {
		const char *svg = SVG("--diff", i ? "renamed.data" : "shallow.data");
		assert_contains(svg,
				i ? "threads have other names" : "stacks start at other frames");
		assert_matches(svg, "<title>_start .*100.00%, \\+0.00 points");
		assert_matches(svg,
			       "<title>parse .*40.00%, \\+15.00 points in the function itself");
	}
}

TEST(new_work_under_a_new_first_frame_is_compared_by_path)
{
	write_with_start("before.data", true, "app", 20);
	given_sample(.time = 100, .period = 80,
		     .chain = WORDS(PERF_CONTEXT_USER, given_jit_function("flush"),
				    given_jit_function("clone")));
	write_recording();
	assert_matches(SVG("--diff", "before.data"), "<title>clone .*50.00%, \\+50.00 points\\)");
}

// Thread N is called job-(N mod 2,000), and has a sample. The first thread has 400 more.
static void write_many_threads(void)
{
	forget_recording();
	uint64_t work = given_jit_function("work");
	for (int i = 0; i < 3600; i++)
		given_comm(.tid = 10000 + i, .name = format("job-%d", i % 2000));
	for (int i = 0; i < 4000; i++)
		given_sample(.time = 1000000 * (uint64_t)(i + 1), .tid = 10000 + (i < 3600 ? i : 0),
			     .ip = work, .period = 1000);
	write_recording();
}

TEST(an_svg_joins_thousands_of_small_threads)
{
	write_many_threads();
	const char *svg = SVG();
	assert_contains(svg, "<title>job-0 (402000 ns, 10.05%)");
	assert_contains(svg, "<title>[other threads] (3598000 ns, 89.95%)");
	assert_contains(svg, "<title>work (3598000 ns, 89.95%)");
}

// A stack of 60 frames, and below it functions with long and awkward names, from heavy to light.
static void write_long_names(void)
{
	enum {
		DEPTH = 60,
		LEAVES = 300,
		SAMPLES_EACH = 10 // With few, a leaf might be in its epilogue and hide its caller.
	};
	forget_recording();
	const char *const awkward[] = { "Grid::operator[]", "libstdc++_init", "Alpha::parse",
					"Beta::parse" };
	uint64_t chain[DEPTH + 2] = { PERF_CONTEXT_USER };
	for (int i = 0; i < DEPTH; i++)
		chain[DEPTH + 1 - i] = given_jit_function(format("level_%d", i));
	for (size_t i = 0; i < LEAVES; i++) {
		chain[1] = given_jit_function(
			i < G_N_ELEMENTS(awkward) ? awkward[i]
			: i < 20 ? format("service::http::Router<std::string>::route<%zu>", i)
				 : format("service::storage::detail::Table<long, double>::step_%zu",
					  i));
		for (int n = 0; n < SAMPLES_EACH; n++)
			given_sample(.time = i + 1, .period = LEAVES - i,
				     .chain = { chain, DEPTH + 2 });
	}
	write_recording();
}

TEST(a_base_of_another_event_is_refused)
{
	given_event(.name = "cycles");
	given_sample(.time = 1, .ip = 0x1000);
	write_recording(.path = "cycles.data");
	write_known_profile("perf.data", 30);
	struct outcome outcome = fastreport("flamegraph", "--diff", "cycles.data");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err,
			"cannot compare with cycles.data: it has no samples of cpu-clock");
	ck_assert(!g_file_test("flamegraph.html", G_FILE_TEST_EXISTS));
}

// Makes the page fold about half of the random profile.
static const char *tight_size(void)
{
	FLAMEGRAPH("-o", "whole.html");
	FLAMEGRAPH("-o", "empty.html", "--comms", "nobody");
	return format("%zuk", (size_of("whole.html") + size_of("empty.html")) / 2000);
}

TEST(pictures_do_not_depend_on_the_workers)
{
	uint64_t total = write_random_profile();
	const char *size = tight_size();
	assert_same_text(FLAMEGRAPH("-o", "-", "--jobs", "3", "--split", "cpu"),
			 FLAMEGRAPH("-o", "-", "--jobs", "1"));
	const char *thin = FLAMEGRAPH("-o", "-", "--max-size", size, "--jobs", "1");
	ck_assert_uint_le(strlen(thin), g_ascii_strtoull(size, NULL, 10) * 1000);
	assert_same_text(FLAMEGRAPH("-o", "-", "--max-size", size, "--jobs", "5"), thin);
	const char *svg = SVG("--jobs", "1");
	assert_same_text(SVG("--jobs", "4"), svg);
	assert_contains(svg, format("cpu-clock (%" PRIu64 " ns, 100.00%%)", total));
}

static const struct {
	const char *arguments;
	int status;
	const char *message;
} outcomes[] = {
	{ "", 0, "wrote flamegraph.html" },
	{ "--format svg", 0, "wrote flamegraph.svg" },
	{ "-o a.png", 2, "end it in .html or .svg" },
	{ "--max-size 5", 2, "such as 500k or 10M" },
	{ "-o a.svg --max-size 1M", 2, "for HTML only" },
	{ "--max-size 1k", 1, "raise --max-size" },
	{ "--format html -o perf.data", 1, "would replace or change the input" },
	{ "-o missing/a.html", 1, "cannot write to missing/a.html" },
	{ "--diff missing.data", 1, "missing.data" },
};

TEST_EACH(flamegraph_says_what_happened, outcomes)
{
	write_known_profile("perf.data", 30);
	struct outcome outcome = shell("fastreport flamegraph %s", outcomes[_i].arguments);
	ck_assert_int_eq(outcome.status, outcomes[_i].status);
	assert_contains(outcome.err, outcomes[_i].message);
}

PLAIN_TEST(the_page_works_in_a_browser)
{
	require_chromium();
	write_random_profile();
	FLAMEGRAPH("-o", "thin.html", "--max-size", tight_size());
	write_known_profile("before.data", 10);
	write_known_profile("perf.data", 30);
	FLAMEGRAPH("-o", "known.html", "--title", ODD_THREAD);
	FLAMEGRAPH("-o", "diff.html", "--diff", "before.data");
	record_inlining_program("real.data");
	fastreport_ok("flamegraph", "-i", "real.data", "-o", "real.html");
	write_with_start("shallow.data", false, "app", 20);
	write_with_start("perf.data", true, "app", 40);
	FLAMEGRAPH("-o", "starts.html", "--diff", "shallow.data");
	write_many_threads();
	FLAMEGRAPH("-o", "threads.html");
	write_long_names();
	FLAMEGRAPH("-o", "long.html");
	forget_recording();
	write_lock_and_disk();
	FLAMEGRAPH("-o", "wall.html", "--wakers");
	forget_recording();
	given_wall_events();
	given_start(1000, 101);
	given_leaving(1000, 101, SLEEPING, "main;take_lock;app+0x4d0;WaitLatch;k:do_epoll_wait");
	given_arrival(2000, 101);
	write_recording();
	FLAMEGRAPH("-o", "unsplit.html", "--wall");
	forget_recording();
	given_wall_events();
	given_start(1000, 101);
	given_leaving(1000, 101, SLEEPING, "k:kthread;k:worker_thread");
	given_arrival(2000, 101);
	given_leaving(2000, 101, SLEEPING, "pthread_mutex_lock;k:futex_wait");
	given_command_line("perf record -p 100 -- sleep 0.004");
	write_recording();
	shell_ok("touch -d '1 hour ago' perf.data"); // So that the file's times say nothing.
	FLAMEGRAPH("-o", "hang.html", "--wall");
	run_web_script("page_test.js");
}
