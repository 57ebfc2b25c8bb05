// `diff` and `flamegraph --diff` match functions alike, over seeded pairs of builds.
#include <math.h>
#include <stdlib.h>

#include "support/toy.h"

#define SEEDS 12
#define FUNCTIONS 4

// Each function is sampled with no caller, so it is one row and one box.
static void given_binary(GRand *random, const char *path, const char *stem)
{
	const char *names[FUNCTIONS + 1] = { 0 };
	for (int i = 0; i < FUNCTIONS; i++) {
		int kind = g_rand_int_range(random, 0, 4);
		names[i] = kind == 0   ? format("%s%d.llvm.%u", stem, i, g_rand_int(random))
			   : kind == 1 ? format("%s%d_%u", stem, i, g_rand_int(random))
				       : format("%s%d", stem, i);
	}
	add_toy_file(path, names);
	for (int i = 0; i < FUNCTIONS; i++)
		given_toy_samples(.count = g_rand_int_range(random, 5, 20), .stack = names[i]);
}

// Binaries keep their names, get new ones, or swap their functions.
static void record_build(GRand *random, const char *build)
{
	forget_recording();
	run_ok("mkdir", build);
	bool swaps = g_rand_int_range(random, 0, 4) == 0;
	given_binary(random, format("%s/app-%d", build, g_rand_int_range(random, 0, 3)),
		     swaps ? "fn_lib" : "fn_app");
	given_binary(random, format("%s/lib-%d", build, g_rand_int_range(random, 0, 3)),
		     swaps ? "fn_app" : "fn_lib");
	write_recording(.path = format("%s.data", build));
}

static const char *const diff_flags[] = { "", "--children" };

TEST_LOOP(a_box_changes_as_much_as_its_row, SEEDS)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	record_build(random, "old");
	record_build(random, "new");
	const char *const *boxes = split_lines(
		shell_ok("fastreport flamegraph -i new.data --diff old.data --format svg -o - | "
			 "sed -nE 's/.*<title>(fn_\\S+) .*, (\\S+) points.*/\\2 \\1/p'"));
	ck_assert_uint_eq(g_strv_length((char **)boxes), 2 * FUNCTIONS);
	const char *const *rows =
		split_lines(shell_ok("fastreport diff -c delta %s old.data new.data | "
				     "sed -nE 's/(^|.* )([-+][0-9.]+)%%.* (fn_\\S+) *$/\\2 \\3/p'",
				     diff_flags[_i % 2]));
	for (; *boxes; boxes++) {
		char *name, *row_name;
		double change = strtod(*boxes, &name);
		bool has_row = false;
		for (const char *const *row = rows; *row; row++)
			has_row |= fabs(strtod(*row, &row_name) - change) < 0.011 &&
				   strcmp(name, row_name) == 0;
		ck_assert_msg(has_row, "no row for the box %s in:\n%s", *boxes,
			      g_strjoinv("\n", (char **)rows));
	}
}
