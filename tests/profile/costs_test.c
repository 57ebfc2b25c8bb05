// diff with several runs a side: intervals, verdicts, call paths, formats and the gate.
#include <jansson.h>
#include <math.h>

#include "profile/diff/costs.h"
#include "profile/diff/welch.h"
#include "support/toy.h"

// From the usual tables.
static const struct {
	unsigned freedom;
	double risk, t;
} quantiles[] = {
	{ 1, 0.05, 12.706 }, { 2, 0.01, 9.925 }, { 3, 0.05, 3.182 },   { 4, 0.001, 8.610 },
	{ 7, 0.001, 5.408 }, { 8, 0.05, 2.306 }, { 120, 0.05, 1.980 },
};

TEST(students_quantiles_are_those_of_the_tables)
{
	for (size_t i = 0; i < G_N_ELEMENTS(quantiles); i++)
		ck_assert_double_eq_tol(student_quantile(quantiles[i].freedom, quantiles[i].risk),
					quantiles[i].t, 0.001);
	struct series a = series_of((double[]){ 1, 2, 3, 4, 5 }, 5);
	ck_assert_double_eq_tol(welch_margin(a, a, 0.05), 2.306, 0.001);
	ck_assert_double_eq_tol(welch_margin(a, (struct series){ 5, 0, 0 }, 0.05),
				2.776 * M_SQRT1_2, 0.001);
}

enum {
	SIDE = 5,
	RUNS = 2 * SIDE,
	ROWS = 100,
	PLANTED = 1,
	TRIALS = 200
};

static double draw_normal(GRand *random)
{
	double radius = sqrt(-2 * log(1 - g_rand_double(random)));
	return radius * cos(2 * M_PI * g_rand_double(random));
}

// Rows of 2,000 samples in all, by Zipf's law. The machine's speed varies by 7%, and each row by
// 5%. Returns 0 if the gate passes, 2 if it names the planted row first, and otherwise 1.
static int simulate(GRand *random, double slowdown, double limit)
{
	struct profile profile = { .events = &(struct profile_event){ 0 } };
	struct diff_side sides[RUNS];
	struct diff_weight weights[ROWS][RUNS];
	struct diff_row rows[ROWS];
	double work[RUNS];
	for (int run = 0; run < RUNS; run++) {
		sides[run] = (struct diff_side){ .profile = &profile };
		work[run] = 1;
		double speed = exp(0.07 * draw_normal(random));
		for (int row = 0; row < ROWS; row++) {
			double mean = 386.0 / (row + 1) +
				      (row == PLANTED && run >= SIDE ? 2000 * slowdown : 0);
			mean *= speed * exp(0.05 * draw_normal(random));
			uint64_t samples =
				(uint64_t)fmax(round(mean + sqrt(mean) * draw_normal(random)), 0);
			weights[row][run] = (struct diff_weight){ samples, 1000 * samples, samples,
								  1000 * samples };
			rows[row] = (struct diff_row){ .weights = weights[row] };
		}
	}
	const struct diff diff = {
		.sides = sides, .side_count = RUNS, .rows = rows, .count = ROWS
	};
	const struct runs runs = { { SIDE, SIDE }, work };
	SCOPED(costs_destroy) struct costs *costs = costs_create(&diff, &runs, RISK_OF_ALARM);
	return costs_exceed(costs, limit) + (costs->rows[0].row == &rows[PLANTED] &&
					     cost_exceeds(costs, &costs->rows[0], limit));
}

TEST(noise_seldom_fails_and_a_slowdown_seldom_passes)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int alarms = 0, named = 0;
	for (int i = 0; i < TRIALS; i++) {
		alarms += simulate(random, 0, 0) > 0;
		named += simulate(random, 0.2, 5) == 2;
	}
	ck_assert_int_le(alarms, TRIALS / 20);
	ck_assert_int_ge(named, TRIALS * 9 / 10);
}

#define ODD_NAME "a|b `c` <i>"

static uint64_t address_of(GHashTable *addresses, const char *name)
{
	if (!g_hash_table_contains(addresses, name))
		g_hash_table_insert(addresses, g_strdup(name),
				    GSIZE_TO_POINTER(given_jit_function(name)));
	return GPOINTER_TO_SIZE(g_hash_table_lookup(addresses, name));
}

// Writes PREFIX0.data to PREFIX4.data. `stacks` is like "main;parse=300,main=100", in samples of 1
// ms. The runs take 98% to 102% of that.
static void write_runs(const char *prefix, const char *stacks)
{
	g_auto(GStrv) list = g_strsplit(stacks, ",", 0);
	for (int run = 0; run < SIDE; run++) {
		forget_recording();
		g_autoptr(GHashTable) addresses =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		uint64_t time = g_str_hash(prefix);
		for (char **stack = list; *stack; stack++) {
			g_auto(GStrv) names = g_strsplit_set(*stack, ";=", 0);
			size_t depth = g_strv_length(names) - 1;
			uint64_t chain[8] = { PERF_CONTEXT_USER };
			for (size_t i = 0; i < depth; i++)
				chain[depth - i] = address_of(addresses, names[i]);
			for (long left = strtol(names[depth], NULL, 10); left--;)
				given_sample(.time = ++time, .period = 10000 * (uint64_t)(98 + run),
					     .chain = { chain, depth + 1 });
		}
		write_recording(.path = format("%s%d.data", prefix, run));
	}
}

#define BASE "main;parse;copy=300,main;render;copy=300,main;render=400"
#define SLOW "main;parse;copy=500,main;render;copy=300,main;render=400"
#define DIFF "fastreport diff --symfs . -s symbol "
#define ALL "--base old?.data --new new?.data "

static const struct {
	const char *stacks, *flags;
	int status;
	const char *output; // A pattern.
} changes[] = {
	{ BASE, "--fail-slower 0", 0,
	  "^ +1.000 s +1.000 s +\\+0.00% +-2.75% to \\+2.75% +noise +Total$" },
	{ SLOW, "--fail-slower 19", 3, "0.600 s +0.800 s +\\+20.00% .* slower +\\[.\\] copy$" },
	{ SLOW, "--fail-slower 20", 0,
	  "100% of the growth of the total is in this call path:\n  main\n   parse\n$" },
	// No share changes.
	{ "main;parse;copy=510,main;render;copy=510,main;render=680", "--fail-slower 50", 3,
	  "\\+70.00% .* slower +Total" },
	// A share grows.
	{ "main;parse;copy=133,main;render;copy=133,main;render=400", "--fail-slower 0", 0,
	  "-33.40% .* faster +Total(.*\n)+.* noise +\\[.\\] render" },
	// A function grows, but the whole is faster.
	{ "main;parse;copy=100,main;render=550", "--fail-slower 0", 0,
	  "faster +\\[.\\] copy\n.*\\+15.00% .* moved +\\[.\\] render" },
	{ "main;parse;copy=100,main;parse=200,main;render;copy=300,main;render=400",
	  "--fail-slower 0", 0, "moved +\\[.\\] (copy|parse)\n.* moved +\\[.\\] (copy|parse)" },
	// A new name hides no slowdown.
	{ "main;parse;move=300,main;render;move=300,main;render=400,main;log=100",
	  "--fail-slower 5", 3,
	  "moved +\\[.\\] (copy|move)\n.* moved .*\n.*\\+10.00% .* slower +\\[.\\] log" },
	// Only their caller has all of the growth.
	{ BASE ",main;serve;log;open=100,main;serve;log;flush=100", "", 0,
	  "total is in this call path:\n  main\n   serve\n    log\n\n" },
	// The mark for missing callers is not to blame.
	{ BASE ",main;[missing callers];open=100,main;[missing callers];flush=100", "", 0,
	  "total is in this call path:\n  main\n\n" },
	{ SLOW, "--per 1000 --per 1200 --fail-slower 10", 0, "1.000 ms +1.000 ms +\\+0.00%" },
	{ BASE, "--per $'120\\r\\n100\\r\\n' --fail-slower 10", 3, "\\+20.00% .* slower +Total" },
	{ SLOW, "--symbols render --fail-slower 0", 0, "400.0 ms +400.0 ms .* noise +Total" },
};

TEST_EACH(costs_get_their_verdicts, changes)
{
	write_runs("old", BASE);
	write_runs("new", changes[_i].stacks);
	struct outcome outcome = shell(DIFF ALL "--jobs 1 %s", changes[_i].flags);
	ck_assert_msg(outcome.status == changes[_i].status, "status %d:\n%s%s", outcome.status,
		      outcome.out, outcome.err);
	assert_matches(outcome.out, changes[_i].output);
}

TEST(runs_may_be_named_in_any_way)
{
	write_runs("old", BASE);
	write_runs("new", SLOW);
	const char *expected = shell_ok(DIFF ALL "--jobs 1");
	assert_same_text(shell_ok(DIFF ALL "--jobs 4"), expected);
	shell_ok(
		"for i in 0 1 2 3 4; do fastreport merge --symfs . old$i.data -o old$i.pb.gz; done;"
		"printf '\\xef\\xbb\\xbf' >list; printf '%%s\\r\\n\\r\\n' old[4321].pb.gz >>list");
	assert_same_text(
		shell_ok(DIFF
			 "--new new[01].data --base @list --new new[234].data --base old0.data"),
		expected);
	// Each number undoes the speed of its run, so only the error of sampling is left.
	shell_ok("ls -r old?.data >list");
	assert_matches(shell_ok(DIFF "--base @list --per '102 101 100 99 98' --new new?.data --per "
				     "'98 99 100 101 102'"),
		       "\\+20.00% +\\+19.91% to \\+20.09% +slower +Total");
}

TEST(markdown_and_json_keep_names_as_text)
{
	write_runs("old", BASE);
	write_runs("new", BASE ",main;" ODD_NAME "=200");
	struct outcome outcome = shell(DIFF ALL "--fail-slower 5 --format markdown");
	assert_contains(outcome.out, "### `cpu-clock`: slower by more than 5%\n");
	assert_contains(outcome.out, "a&#124;b &#96;c&#96; &#60;i&#62;</code> | **0.000 s** | "
				     "**0.200 s** | **+20.00%** |");
	assert_contains(outcome.err,
			ODD_NAME " grew from 0.000 s to 0.200 s, by 20.00% of the base's total");
	outcome = shell(DIFF ALL "--fail-slower 5 --format json");
	json_t *root = json_loads(outcome.out, 0, NULL);
	const char *symbol, *verdict, *caller, *callee;
	double base, change, low;
	int fails;
	ck_assert_int_eq(json_unpack(root, "{sb s[{s{sF} s[{s{ss} ss sF sF s{s[ss]}}]}]}", "fails",
				     &fails, "events", "total", "base", &base, "rows", "keys",
				     "symbol", &symbol, "verdict", &verdict, "change", &change,
				     "low", &low, "path", "functions", &caller, &callee),
			 0);
	ck_assert_str_eq(format("%d %g %s %s %g %s>%s", fails, base, symbol, verdict, change,
				caller, callee),
			 "1 1e+09 [.] " ODD_NAME " slower 20 main>" ODD_NAME);
	ck_assert(low > 10 && low < 20);
	json_decref(root);
}

static const struct {
	const char *arguments;
	int status;
	const char *message;
} outcomes[] = {
	{ "--base old[01].data --new new?.data", 0, "Too few runs" },
	{ "--base old[01].data --new new?.data --fail-slower 5", 1, "too few runs" },
	{ ALL "--fail-slower 5 > >(:)", 3, "the total grew" },
	{ ALL "--fail-slower 5 --comms nobody", 1, "nothing to check" },
	{ ALL "--base copy.data", 1, "old0.data and copy.data are the same run" },
	{ ALL "--new absent.data", 1, "absent.data" },
	{ "--base three.pb.gz --new new0.data", 1,
	  "three.pb.gz holds 3 recordings, and new0.data holds 1" },
	{ "--base three.pb.gz --new new0.data --per 3 --per 1", 0, "a unit of work" },
	{ "-c ratio three.pb.gz new0.data", 1, "a ratio would mislead" },
	{ "--base old0.data", 2, "some with --new" },
	{ "old0.data " ALL, 2, "Put it after --base or --new" },
	{ ALL "--per '1 2 3'", 2, "3 numbers for 10 runs" },
	{ ALL "--per 1,200", 2, "positive numbers, not '1,200'" },
	{ ALL "--per 0", 2, "positive numbers" },
	{ ALL "--per ''", 2, "0 numbers" },
	{ ALL "--children", 2, "--children is for shares" },
	{ ALL "--format xml", 2, "text, markdown, json" },
	{ "old0.data new0.data --fail-slower 5", 2, "name several runs" },
};

TEST(a_check_that_cannot_be_made_does_not_pass)
{
	write_runs("old", BASE);
	write_runs("new", SLOW);
	shell_ok("cp old0.data copy.data; fastreport merge --symfs . old[012].data -o three.pb.gz");
	for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++) {
		struct outcome outcome = shell(DIFF "%s", outcomes[i].arguments);
		ck_assert_msg(outcome.status == outcomes[i].status, "%s: status %d: %s",
			      outcomes[i].arguments, outcome.status, outcome.err);
		assert_contains(outcome.status ? outcome.err : outcome.out, outcomes[i].message);
	}
}

// Writes PREFIX0.data to PREFIX2.data, with a clock and page faults.
static void write_events(const char *prefix, const char *clock, uint64_t faults)
{
	for (uint64_t run = 0; run < LEAST_RUNS; run++) {
		forget_recording();
		given_event(.name = clock);
		int event = given_event(.name = "major-faults", .attr.type = PERF_TYPE_SOFTWARE,
					.attr.config = PERF_COUNT_SW_PAGE_FAULTS_MAJ);
		uint64_t time = g_str_hash(prefix), work = given_jit_function("work");
		for (uint64_t i = 0; i < 100 + run; i++)
			given_sample(.time = ++time, .ip = work);
		for (uint64_t i = 0; i < faults; i++)
			given_sample(.time = ++time, .ip = work, .event = event);
		write_recording(.path = format("%s%d.data", prefix, (int)run));
	}
}

TEST(an_event_that_never_happened_costs_nothing)
{
	write_events("old", "cpu-clock", 0);
	write_events("new", "cpu-clock", 50);
	struct outcome outcome = shell(DIFF ALL "--fail-slower 5");
	ck_assert_int_eq(outcome.status, 3);
	assert_contains(outcome.err, "major-faults: the total grew from 0.00 to 50.00\n");
	assert_matches(shell_ok(DIFF "--base new?.data --new old?.data --fail-slower 5"),
		       "50.00 +0.00 +-100.00% .* faster +Total");
	ck_assert(!strstr(shell_ok(DIFF "--base old?.data --new old?.data"), "major-faults"));
}

TEST(an_event_that_only_one_side_has_is_told)
{
	write_events("old", "cpu-clock", 50);
	write_events("new", "instructions", 50);
	const char *told = shell(DIFF ALL).err;
	assert_contains(told, "new0.data has no samples of event 'cpu-clock'");
	assert_contains(told, "old0.data has no samples of event 'instructions'");
	assert_contains(fastreport("diff", "old0.data", "new0.data").err,
			"old0.data has no samples of event 'instructions'");
	write_events("old", "instructions", 0);
	assert_lacks(shell(DIFF ALL).err, "has no samples");
}

TEST(costs_with_and_without_the_kernel_are_not_compared)
{
	write_events("old", "cpu-clock", 0);
	write_events("new", "cpu-clock:pppH", 0);
	shell_ok(DIFF ALL "--fail-slower 5");
	write_events("new", "cpu-clock:pppuH", 0);
	struct outcome outcome = shell(DIFF ALL "--fail-slower 5");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "'cpu-clock:pppuH' of new0.data do not count the same code");
}

TEST(a_new_name_is_not_blamed_for_a_growth)
{
	write_runs("old", "main;parse;copy=300,main;render;copy=300,main;log=80");
	write_runs("new", "main;parse;copy=400,main;render;copy=300,main;trace=80");
	assert_contains(shell_ok(DIFF ALL), "total is in this call path:\n  main\n   parse\n");
	write_runs("new", "main;read;copy=450,main;render;copy=450,main;log=80");
	ck_assert(!strstr(shell_ok(DIFF ALL), "growth of [.] copy"));
	write_runs("new", "main;read;copy=500,main;render;copy=300,main;log=80");
	assert_contains(shell_ok(DIFF ALL), "  main\n   read\n");
}
