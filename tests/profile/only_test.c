// --only: other frames' time goes to the nearest caller that matches, and no sample is lost.
#include "support/toy.h"

#define ONLY "--only", "^py_"

static void record(void)
{
	given_toy_file("app", "main", "eval", "py_load", "py_parse", "strtod", "collect");
	given_toy_samples(.count = 5, .stack = "main;eval;py_load;eval;py_parse;eval;strtod");
	given_toy_samples(.count = 1, .stack = "main;eval;py_load;eval;py_parse");
	given_toy_samples(.count = 2, .stack = "main;eval;py_load;eval");
	given_toy_samples(.count = 2, .stack = "main;collect");
	write_recording();
	fastreport_ok("merge", "perf.data", "-o", "whole.pb.gz");
	fastreport_ok("merge", "perf.data", ONLY, "-o", "only.pb.gz");
}

static const char *const inputs[] = { "perf.data", "whole.pb.gz", "only.pb.gz" };

TEST_EACH(time_goes_to_the_matching_caller_and_shares_stay_true, inputs)
{
	record();
	assert_same_text(
		squeeze(fastreport_ok("-i", inputs[_i], ONLY, "-q", "-g", "none", "-s", "symbol")),
		"80.00% 20.00% [.] py_load\n"
		"60.00% 60.00% [.] py_parse\n"
		"20.00% 20.00% [.] [no matching frame]\n");
	assert_same_text(squeeze(fastreport_ok("-i", inputs[_i], ONLY, "-q", "-g", "none", "-s",
					       "symbol", "--no-children")),
			 "60.00% [.] py_parse\n"
			 "20.00% [.] [no matching frame]\n"
			 "20.00% [.] py_load\n");
	assert_same_text(
		shell_ok("fastreport export --format folded -i %s --only ^py_ | cut -d';' -f2-",
			 inputs[_i]),
		"[no matching frame] 2\npy_load 2\npy_load;py_parse 6\n");
}

static const char *const views[] = {
	"flamegraph -o out.svg && cat out.svg",
	"export --format firefox -o out.json && cat out.json",
	"export --format json",
	"diff perf.data whole.pb.gz",
	"script",
};

TEST_EACH(every_view_has_only_the_matching_frames, views)
{
	record();
	g_auto(GStrv) words = g_strsplit(views[_i], " ", 2);
	const char *shown = shell_ok("fastreport %s --only ^py_ %s", words[0], words[1] ?: "");
	assert_contains(shown, "py_parse");
	assert_lacks(shown, "strtod");
	assert_lacks(shown, "collect");
	if (strcmp(words[0], "script") != 0)
		assert_contains(shown, "[no matching frame]");
}

TEST(hide_takes_from_what_only_leaves_and_focus_sees_all_frames)
{
	record();
	assert_same_text(squeeze(fastreport_ok(ONLY, "--hide", "parse", "--focus", "strtod", "-q",
					       "-g", "none", "-s", "symbol")),
			 "50.00% 50.00% [.] py_load\n");
}

TEST(generated_code_of_an_unknown_function_keeps_its_time)
{
	write_text("root/tmp/perf-100.map", "1000 10 py::main\n1100 10 py::f\n1100 10 py::g\n");
	given_comm(.name = "app");
	given_mmap(.start = 0x1000, .size = 0x1000, .path = "//anon");
	given_mmap(.start = 0x5000, .size = 0x1000, .path = "/missing.so");
	given_sample(.time = 1, .chain = WORDS(PERF_CONTEXT_USER, 0x5008, 0x1008));
	given_sample(.time = 2, .chain = WORDS(PERF_CONTEXT_USER, 0x5008, 0x1108, 0x1008));
	given_sample(.time = 3, .chain = WORDS(PERF_CONTEXT_USER, 0x5008, 0x1208, 0x1008));
	write_recording();
	assert_same_text(
		fastreport_ok("export", "--format", "folded", "--symfs", "root", "--only", "^py::"),
		"app;py::main 1\napp;py::main;[JIT] 1\napp;py::main;[ambiguous] 1\n");
	const char *script = fastreport_ok("script", "--symfs", "root", "--only", "^py::");
	assert_contains(script, "1208 [unknown]");
	assert_lacks(script, "missing.so");
}

TEST(inject_refuses_it)
{
	record();
	struct outcome outcome = fastreport("inject", "-i", "perf.data", "-o", "out.data", ONLY);
	ck_assert_int_eq(outcome.status, 2);
	assert_contains(outcome.err, "--only is for views");
}
