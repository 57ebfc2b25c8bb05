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

TEST(inject_refuses_it)
{
	record();
	struct outcome outcome = fastreport("inject", "-i", "perf.data", "-o", "out.data", ONLY);
	ck_assert_int_eq(outcome.status, 2);
	assert_contains(outcome.err, "--only is for views");
}
