// Mistakes get one clear line and the promised exit status, and help fits a screen.
#include <string.h>

#include "support/command.h"
#include "support/given.h"

static const struct {
	const char *line;
	int status;
	const char *message;
} mistakes[] = {
	{ "-i absent.data", 1, "absent.data: No such file" },
	{ "-i empty.data", 1, "empty.data" },
	{ "-i notes.txt", 1, "notes.txt" },
	{ "-i folder", 1, "folder" },
	{ "--symfs absent", 1, "--symfs absent" },
	{ ">/dev/full", 1, "No space left" },
	{ "reprot", 2, "did you mean 'report'?" },
	{ "stat ./app", 2, "use 'perf stat'" },
	{ "archive", 2, "use 'perf archive'" },
	{ "script -i notes.txt", 1, "not a perf.data recording" },
	{ "script -i notes.tar.gz", 1, "not a perf.data recording" },
	{ "diff", 1, "name both files" },
	{ "diff perf.data", 1, "name both files" },
	{ "annotate other.data", 1, "named with -i FILE" },
	{ "--stdio-color=alway", 2, "did you mean 'always'?" },
	{ "-time 1,2", 2, "needs two dashes: --time" },
	{ "perf.data", 2, "use -i perf.data" },
	{ "report perf.data", 2, "-i FILE" },
	{ "--stdio report", 2, "the subcommand comes before the options" },
	{ "--no-chidlren", 2, "did you mean '--no-children'?" },
	{ "-nZ", 2, "unknown option '-nZ'" },
	{ "--itrace", 2, "perf's option '--itrace' is not supported" },
	{ "--sort", 2, "missing argument" },
	{ "-s comm,symbl", 2, "did you mean 'symbol'?" },
	{ "-s transaction", 2, "perf's sort key 'transaction' is not supported" },
	{ "-s ,", 2, "--sort needs keys" },
	{ "-F overhed", 2, "did you mean 'overhead'?" },
	{ "-g fractl", 2, "did you mean 'fractal'?" },
	{ "-g graph,200", 2, "from 0 to 100" },
	{ "--percent-limit x", 2, "needs a percentage" },
	{ "--time-quantum 5h", 2, "such as 100ms" },
	{ "--self inlined", 2, "did you mean 'inline'?" },
	{ "-p '('", 2, "regular expression" },
	{ "-w 1,x", 2, "whole number" },
	{ "-t .", 2, "--field-separator" },
	{ "-H -F dso", 2, "leave one out" },
	{ "--no-children -F overhead_children", 2, "leave one out" },
	{ "--jobs 0", 2, "--jobs needs a whole number from 1" },
	{ "--split cpus", 2, "did you mean 'cpu'?" },
	{ "--symfs notes.txt", 1, "Not a directory" },
	{ "--kallsyms folder", 1, "Is a directory" },
	{ "--debug-dir absent", 1, "--debug-dir absent" },
	{ "--callers absent", 1, "lists the symbols" },
	{ "-i - -i -", 2, "only once" },
	{ "-i @lists", 1, "names another, @lists" },
	{ "--help >/dev/full", 1, "cannot write to standard output" },
	{ "annotate", 1, "no function with a name has samples" },
	{ "doctor -i absent.data", 1, "absent.data" },
	{ "merge perf.data", 2, "needs files and an output" },
	{ "merge perf.data -o out --keep cpu --drop cpu", 2, "both name cpu" },
	{ "merge perf.data -o out --drop thraed", 2, "did you mean 'thread'?" },
	{ "export --format folded --keep cpu", 2, "only for --format pprof" },
	{ "slurm perf.data", 2, "needs files and an output" },
	{ "slurm perf.data -o -", 2, "standard output" },
	{ "slurm - -o out", 2, "standard input" },
	{ "slurm perf.data -o out --merge-options \"'\"", 2, "--merge-options" },
	{ "script -i perf.data -i perf.data", 2, "more than once" },
};

TEST_EACH(a_mistake_gets_one_line, mistakes)
{
	given_comm(.time = 1, .name = "app");
	write_recording();
	write_text("empty.data", "");
	write_text("notes.txt", "Here are notes, and long enough to be taken for a header.\n");
	write_text("folder/file", "");
	write_text("lists", "@lists\n");
	run_ok("tar", "-czf", "notes.tar.gz", "notes.txt");
	struct outcome outcome = shell("fastreport %s", mistakes[_i].line);
	ck_assert_int_eq(outcome.status, mistakes[_i].status);
	assert_contains(outcome.err, mistakes[_i].message);
	ck_assert_uint_eq(count_occurrences(outcome.err, "\n") -
				  count_occurrences(outcome.err, "warning: "),
			  1);
	ck_assert_str_eq(outcome.out, "");
}

TEST(without_a_recording_the_user_learns_how_to_make_one)
{
	struct outcome outcome = fastreport("report", "--no-pager");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "no perf.data here; make one with 'fastreport record");
}

TEST(a_long_option_may_be_cut_short)
{
	given_comm(.time = 1, .name = "app");
	given_sample(.time = 2, .ip = 0x10);
	write_recording();
	assert_same_text(
		fastreport_ok("report", "--no-child", "--comm", "app", "--sor=dso", "--qui"),
		fastreport_ok("report", "--no-children", "-c", "app", "-s", "dso", "-q"));
	ck_assert_int_eq(fastreport("report", "--s", "dso").status, 2);
	assert_contains(fastreport("report", "--sor").err, "missing argument");
}

TEST(help_fits_a_screen_and_has_examples)
{
	g_auto(GStrv) parts = g_strsplit(fastreport_ok("--help"), "\n\n", 0);
	assert_contains(parts[1], "report");
	for (const char *const *row = split_lines(squeeze(parts[1])); *row; row++) {
		const char *name = keep(g_strndup(*row, strcspn(*row, " ")));
		const char *help = fastreport_ok(name, "--help");
		assert_matches(help, format("^Examples:\n  .*fastreport"));
		ck_assert_uint_le(count_occurrences(help, "\n"), 40);
		for (const char *const *line = split_lines(help); *line; line++)
			ck_assert_msg(strlen(*line) <= 80, "too long: %s", *line);
	}
}

TEST(full_help_explains_the_rare_options)
{
	assert_lacks(fastreport_ok("report", "--help"), "--time-quantum");
	assert_matches(fastreport_ok("help", "report"), "--time-quantum TIME +the step");
}

TEST(the_version_names_the_release_and_the_libraries)
{
	const char *text = fastreport_ok("--version");
	assert_matches(text,
		       "\\Afastreport \\d+\\.\\d+\\.\\d+\nBuilt with:\n(  \\S+ +\\d\\S*\n)+\\z");
	assert_contains(squeeze(text),
			format("libdw %s", run_ok("pkg-config", "--modversion", "libdw")));
}

TEST(timings_name_each_pass)
{
	given_sample(.time = 1, .ip = 0x10);
	write_recording();
	assert_matches(fastreport("--timings").err,
		       "(?s)^start .*^read and unwind .*^rows .*^teardown .*^total .*^serial "
		       "share: [0-9.]+%");
}

// Each flag that perf lists is in the table of docs/perf-compatibility.md, and is known to the
// program: either as an option, or as one that it refuses.
static void check_flags_of(const char *name)
{
	// Its own section, and its rows in the table of what is refused.
	const char *manual =
		shell_ok("awk -F'|' -v name=%s '/^## /{ own = $0 == \"## \" name; "
			 "refused = /refused/ } own || (refused && $3 ~ \"`\" name \"`\")' '%s'",
			 name, source_path("docs/perf-compatibility.md"));
	const char *flags =
		shell_ok("(%s %s -h 2>&1 || true) | grep -oP '^ {1,8}(-\\w, )?\\K--[-\\w]+'",
			 require_perf(0), name);
	assert_contains(flags, "--force\n");
	for (const char *const *flag = split_lines(flags); *flag; flag++) {
		ck_assert_msg(strstr(manual, format("`%s`", *flag)), "%s %s is not listed", name,
			      *flag);
		assert_lacks(fastreport(name, *flag).err, "unknown option");
	}
}

PLAIN_TEST(every_flag_of_perf_is_accounted_for)
{
	for (const char *const *name =
		     STRINGS("report", "script", "inject", "annotate", "diff", "buildid-list");
	     *name; name++)
		check_flags_of(*name);
}
