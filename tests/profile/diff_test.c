// diff: perf's numbers, matching across builds, noise and the threshold.
#include "support/toy.h"

static void record_with_each_perf(void)
{
	for (int i = 0; i < 2; i++) {
		const char *folder = i ? "new" : "old";
		run_ok("mkdir", folder);
		const char *program = compile(.source = "mixer.c", .flags = i ? "-O1" : "-O2",
					      .output = format("%s/mixer", folder));
		for (int j = 0; j < perf_count(); j++)
			perf_record(require_perf(j), format("%s%d.data", folder, j), "-e",
				    "cpu-clock:u", program, i ? "40" : "10", "30");
	}
}

static const char *const perf_flags[] = {
	"",	"-c delta",	  "-c ratio",	    "-c ratio -p", "-c wdiff:2,3",
	"-o 0", "-s comm,symbol", "-C mixer,other",
};

// The rows that both recordings are sure to have, without the mark that perf lacks.
static const char *main_rows(const char *program, int index, const char *flags)
{
	return squeeze(shell_ok("cd %s && %s diff %s old%d.data new%d.data | "
				"sed -nE 's/~//; / (stir|square) *$/p' | sort",
				shared_fixture("compared-mixers", record_with_each_perf), program,
				flags, index, index));
}

TEST_LOOP(rows_equal_perfs, (int)G_N_ELEMENTS(perf_flags) * perf_count())
{
	int index = _i / (int)G_N_ELEMENTS(perf_flags);
	const char *flags = perf_flags[_i % G_N_ELEMENTS(perf_flags)];
	const char *expected = main_rows(require_perf(index), index, flags);
	assert_contains(expected, "stir");
	assert_same_text(main_rows("fastreport", index, flags), expected);
}

// Two builds with their functions in another order. `scale` multiplies all counts.
static void record_builds(const char *old_file, const char *new_file, unsigned scale)
{
	run_ok("mkdir", "-p", "old", "new");
	given_toy_file(old_file, "main", "parse", "render", "retired", "steady.llvm.11");
	given_toy_samples(.count = 4 * scale, .stack = "main;parse");
	given_toy_samples(.count = 3 * scale, .stack = "main;render");
	given_toy_samples(.count = 1 * scale, .stack = "main;retired");
	given_toy_samples(.count = 2 * scale, .stack = "steady.llvm.11");
	write_recording(.path = "perf.data.old");
	forget_recording();
	given_toy_file(new_file, "added", "steady.llvm.22", "render", "parse", "main");
	given_toy_samples(.count = 3 * scale, .stack = "main;parse");
	given_toy_samples(.count = 10 * scale, .stack = "main;render");
	given_toy_samples(.count = 3 * scale, .stack = "main;render;added");
	given_toy_samples(.count = 4 * scale, .stack = "steady.llvm.22");
	write_recording();
}

static const struct {
	const char *flags, *rows;
} tables[] = {
	{ "-s symbol", "40.00% -25.00% [.] parse\n30.00% +20.00% [.] render\n+15.00% [.] added\n"
		       "10.00% -10.00% [.] retired\n20.00% +0.00%~ [.] steady" },
	{ "-c delta -b --skip-noise", "30.00% +20.00% app [.] render\n10.00% -10.00% app [.] "
				      "retired\n40.00% -25.00% app [.] parse" },
	{ "-c wdiff:2,1 -s sym", "30.00% 400 [.] render\n300 [.] added\n10.00% -200 [.] "
				 "retired\n40.00% -500 [.] parse\n20.00% 0~ [.] steady" },
	{ "-c ratio -s sym",
	  "30.00% 3.333333 [.] render\n20.00% 2.000000 [.] steady\n"
	  "40.00% 0.750000 [.] parse\n10.00% 0.000000 [.] retired\nN/A [.] added" },
	{ "--children -o 0 -s sym -b",
	  "80.00% +0.00%~ [.] main\n40.00% -25.00% [.] parse\n30.00% +35.00% [.] render\n"
	  "20.00% +0.00%~ [.] steady\n10.00% -10.00% [.] retired" },
	{ "-t , -p -s dso", "100.00%,1000,+0.00%,2000,app,~" },
	{ "-S parse,render --percentage relative -s sym -c delta",
	  "42.86% +34.07% [.] render\n57.14% -34.07% [.] parse" },
	{ "-S parse perf.data.old perf.data perf.data.old",
	  "40.00% -25.00% +0.00%~ app [.] parse" },
};

TEST_EACH(functions_match_by_name_across_builds, tables)
{
	record_builds("old/app", "new/app", 100);
	const char *text = shell_ok("fastreport diff -q --jobs 1 %s", tables[_i].flags);
	assert_same_text(squeeze(text), squeeze(tables[_i].rows));
	assert_same_text(shell_ok("fastreport diff -q --jobs 5 %s", tables[_i].flags), text);
}

TEST(the_layout_is_perfs)
{
	record_builds("old/app", "new/app", 100);
	const char *text = fastreport_ok("diff");
	assert_contains(text, "# Event 'cpu-clock'\n");
	assert_contains(text, "# Baseline  Delta Abs  Shared Object  Symbol\n"
			      "# ........  .........  .............  ...........\n#\n"
			      "    40.00%    -25.00%  app            [.] parse\n");
	assert_same_text(fastreport_ok("diff", "perf.data"), text);
}

TEST(a_renamed_file_is_matched_by_its_functions)
{
	record_builds("app-1.0", "app-1.1", 100);
	struct outcome outcome = fastreport("diff");
	assert_matches(outcome.out, "40.00% +-25.00%  app-1.0 +\\[.\\] parse");
	assert_contains(outcome.err, "app-1.1 in perf.data is shown as app-1.0");
}

TEST(an_unrelated_file_is_not_matched)
{
	given_toy_file("sort", "main", "compare");
	given_toy_samples(.count = 1, .stack = "main");
	given_toy_samples(.count = 9, .stack = "compare");
	write_recording(.path = "perf.data.old");
	forget_recording();
	given_toy_file("awk", "main", "split");
	given_toy_samples(.count = 1, .stack = "main");
	given_toy_samples(.count = 9, .stack = "split");
	write_recording();
	assert_matches(fastreport_ok("diff"), "^ +\\+10.00%~ awk +\\[.\\] main");
}

TEST(the_same_shares_are_noise_with_few_samples)
{
	record_builds("old/app", "new/app", 1);
	ck_assert_uint_eq(count_occurrences(fastreport_ok("diff", "-q"), "%~"), 5);
	ck_assert_int_eq(fastreport("diff", "--fail-above", "10").status, 0);
}

TEST(one_heavy_sample_is_noise_among_many_light_ones)
{
	given_toy_file("app", "light", "heavy");
	given_toy_samples(.count = 1000, .stack = "light");
	write_recording(.path = "perf.data.old");
	given_toy_samples(.count = 1, .stack = "heavy", .period = 1000);
	write_recording();
	assert_matches(fastreport_ok("diff"), "\\+50.00%~ .*heavy");
}

TEST(single_samples_do_not_come_first)
{
	given_toy_file("app", "steady", "doubled", "rare", "rarer");
	for (unsigned side = 0; side < 2; side++) {
		given_toy_samples(.count = side ? 0 : 5000, .stack = "steady");
		given_toy_samples(.count = 500, .stack = "doubled");
		given_toy_samples(.count = side ? 19 : 1, .stack = "rare");
		given_toy_samples(.count = side ? 4 : 1, .stack = "rarer");
		write_recording(.path = side ? "perf.data" : "perf.data.old");
	}
	assert_matches(
		fastreport_ok("diff", "-q", "-c", "ratio"),
		"\\A.* 2.0+ .*doubled\n.* 20.0+ .*rare\n.* 1.0+~.*steady\n.* 5.0+~.*rarer\n");
}

TEST(two_draws_of_one_behaviour_are_nearly_all_noise)
{
	const char *names[101] = { 0 };
	for (int i = 0; i < 100; i++)
		names[i] = format("f%d", i);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int side = 0; side < 2; side++) {
		add_toy_file(side ? "new" : "old", names);
		for (int i = 0; i < 10000; i++)
			given_toy_samples(.count = 1,
					  .stack = names[g_rand_int_range(random, 0, 10) *
							 g_rand_int_range(random, 1, 12)]);
		write_recording(.path = side ? "perf.data" : "perf.data.old");
		forget_recording();
	}
	ck_assert_uint_gt(count_occurrences(fastreport_ok("diff", "-q"), "\n"), 40);
	ck_assert_uint_le(count_occurrences(fastreport_ok("diff", "-q", "--skip-noise"), "\n"), 1);
}

static const struct {
	const char *arguments;
	int status;
	const char *message;
} outcomes[] = {
	{ "--fail-above 19.9", 3,
	  "app [.] render grew by 20.00 points in perf.data, from 30.00% to 50.00%" },
	{ "--fail-above 20%", 0, "" },
	{ "--fail-above 30 --children", 3, "render grew by 35.00" },
	{ "--fail-above 10 -c ratio -q", 3, "added grew by 15.00" },
	{ "--fail-above 10 > >(:)", 3, "render" },
	{ "--fail-above 10 perf.data absent.data", 1, "absent.data" },
	{ "--fail-above 10 --symbols rendre", 1, "nothing to check" },
	{ "--fail-above 10 --comms nobody", 1, "nothing to check" },
	{ "--comms nobody", 0, "perf.data.old: no sample passes the filters" },
	{ "--fail-above much", 2, "percentage" },
	{ "-c wdiff:2", 2, "two factors" },
	{ "-c cycles", 2, "delta, delta-abs, ratio" },
	{ "-o 2", 2, "from 0 to 1" },
	{ "-s overhead", 2, "cannot match rows" },
	{ "-t .", 2, "--field-separator" },
	{ "-i perf.data", 2, "without -i" },
};

TEST_EACH(the_exit_status_tells_growth_from_failure, outcomes)
{
	record_builds("old/app", "new/app", 100);
	struct outcome outcome = shell("fastreport diff %s", outcomes[_i].arguments);
	ck_assert_int_eq(outcome.status, outcomes[_i].status);
	assert_contains(outcome.err, outcomes[_i].message);
}

static void record_events(const char *path, const char *const *names)
{
	for (int i = 0; names[i]; i++)
		given_event(.name = names[i]);
	given_toy_file("app", "main");
	for (int i = 0; names[i]; i++)
		given_toy_samples(.count = 1, .stack = "main", .event = i, .period = names[i][0]);
	write_recording(.path = path);
	forget_recording();
}

TEST(events_match_by_name_without_modifiers)
{
	record_events("a.data", STRINGS("cycles:P", "faults", "branches"));
	record_events("b.data", STRINGS("faults", "cycles:u"));
	record_events("c.data", STRINGS("sched:sched_switch"));
	struct outcome outcome = fastreport("diff", "-c", "ratio", "a.data", "b.data");
	assert_matches(outcome.out,
		       "'cycles:P'(.*\n)+.*1.000000(.*\n)+.*'faults'(.*\n)+.*1.000000");
	assert_contains(outcome.err, "b.data has no samples of event 'branches'");
	outcome = fastreport("diff", "--fail-above", "1", "a.data", "c.data");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "no event has samples in all");
}

TEST(an_event_stands_in_for_another_only_if_it_has_no_match_of_its_own)
{
	record_events("both.data", STRINGS("cycles:u", "cycles:k"));
	record_events("user.data", STRINGS("cycles:u"));
	record_events("precise.data", STRINGS("cycles:P"));
	struct outcome outcome = fastreport("diff", "both.data", "user.data");
	assert_lacks(outcome.out, "cycles:k");
	assert_contains(outcome.err, "user.data has no samples of event 'cycles:k'");
	ck_assert_int_eq(fastreport("diff", "both.data", "precise.data").status, 1);
	assert_contains(fastreport("diff", "user.data", "precise.data").err,
			"'cycles:P' of precise.data is compared with 'cycles:u'");
}

TEST(saved_profiles_need_no_binaries)
{
	record_builds("old/app", "new/app", 100);
	const char *expected = fastreport_ok("diff", "-q", "--children");
	fastreport_ok("merge", "perf.data.old", "-o", "old.pb.gz");
	run_ok("rm", "-r", "old");
	assert_same_text(fastreport_ok("diff", "-q", "--children", "old.pb.gz", "perf.data"),
			 expected);
	fastreport_ok("merge", "perf.data", "-o", "new.pb.gz");
	run_ok("rm", "-r", "new");
	assert_same_text(fastreport_ok("diff", "-q", "--children", "old.pb.gz", "new.pb.gz"),
			 expected);
}
