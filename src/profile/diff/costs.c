// Half of the risk goes to the total. The rows share the other half by their size (a weighted
// Bonferroni correction), so that thousands of tiny rows do not blunt the test of the large ones.
#include "profile/diff/costs.h"

#include <math.h>

#include "profile/diff/growth_path.h"
#include "profile/diff/welch.h"

// A growth and a fall that differ by no more than this part are one function under a new name.
#define RENAMED_WITHIN 0.15
// Changes count as moved if no more than this part of them is left in the balance.
#define MOVED_UP_TO 0.25
#define MOST_PATHS 10

static void describe_builds(const struct runs *runs, const double *of_run,
			    struct series ret[BUILD_COUNT])
{
	ret[BUILD_BASE] = series_of(of_run, runs->count[BUILD_BASE]);
	ret[BUILD_NEW] = series_of(of_run + runs->count[BUILD_BASE], runs->count[BUILD_NEW]);
}

// A few runs can agree by luck, but they cannot truly vary less than sampling makes them. That is
// the binomial error, and one sample more or less.
static double sampling_variance(struct diff_weight own, struct diff_weight all)
{
	if (!own.random_samples)
		return 0;
	double samples = (double)own.random_samples,
	       of_sample = (double)own.random_period / samples;
	return of_sample * of_sample *
	       (samples * (1 - samples / (double)all.random_samples) + 0.25);
}

static struct cost measure(struct costs *costs, const struct diff_weight *weights)
{
	const struct runs *runs = costs->runs;
	double *of_run = ARENA_NEW(&costs->arena, double, costs->diff->side_count);
	for (unsigned run = 0; run < costs->diff->side_count; run++)
		of_run[run] = (double)weights[run].period / runs->work[run];
	struct series builds[BUILD_COUNT];
	describe_builds(runs, of_run, builds);
	return (struct cost){
		.of_run = of_run,
		.mean = { builds[BUILD_BASE].mean, builds[BUILD_NEW].mean },
		.change = builds[BUILD_NEW].mean - builds[BUILD_BASE].mean,
		.margin = NAN,
	};
}

static void judge(const struct costs *costs, struct cost *cost, const struct diff_weight *totals,
		  double risk)
{
	const struct runs *runs = costs->runs;
	const struct diff_weight *weights = cost->row ? cost->row->weights : totals;
	double least[BUILD_COUNT] = { 0 };
	for (unsigned run = 0; run < costs->diff->side_count; run++)
		least[build_of_run(runs, run)] +=
			sampling_variance(weights[run], totals[run]) / pow(runs->work[run], 2);
	struct series builds[BUILD_COUNT];
	describe_builds(runs, cost->of_run, builds);
	for (enum build build = 0; build < BUILD_COUNT; build++)
		builds[build].variance =
			fmax(builds[build].variance, least[build] / runs->count[build]);
	cost->margin = welch_margin(builds[BUILD_BASE], builds[BUILD_NEW], risk);
	if (fabs(cost->change) <= cost->margin)
		cost->verdict = COST_NOISE;
	else
		cost->verdict = cost->change > 0 ? COST_SLOWER : COST_FASTER;
}

static double size_of(const struct costs *costs, const struct cost *cost)
{
	double sum = 0;
	for (unsigned run = 0; run < costs->diff->side_count; run++)
		sum += cost->of_run[run];
	return sum;
}

static int compare_costs(const void *a, const void *b)
{
	const struct cost *left = a, *right = b;
	double left_size = fabs(left->change), right_size = fabs(right->change);
	return COMPARE(cost_has_changed(right), cost_has_changed(left)) ?: COMPARE(right_size, left_size) ?:
	       COMPARE(left->row, right->row);
}

static bool is_unexplained(const struct cost *cost)
{
	return cost->verdict == COST_SLOWER || cost->verdict == COST_FASTER;
}

static bool came_or_went(const struct cost *cost)
{
	return cost->mean[BUILD_BASE] == 0 || cost->mean[BUILD_NEW] == 0;
}

// `later` is in the rows after `cost`. So it goes when a function is renamed, inlined or split off.
static bool takes_its_place(const struct cost *cost, const struct cost *later)
{
	return is_unexplained(cost) && is_unexplained(later) && cost->verdict != later->verdict &&
	       (came_or_went(cost) || came_or_went(later));
}

static void find_renamings(struct costs *costs)
{
	const struct cost *end = costs->rows + costs->count;
	for (struct cost *cost = costs->rows; cost < end && cost_has_changed(cost); cost++) {
		double least = (1 - RENAMED_WITHIN) * fabs(cost->change);
		for (struct cost *later = cost + 1;
		     later < end && cost_has_changed(later) && fabs(later->change) >= least;
		     later++)
			if (takes_its_place(cost, later))
				cost->verdict = later->verdict = COST_MOVED;
	}
}

// What is left when the changed rows are added up, as far as the total bears it out.
static double find_balance(const struct costs *costs, double risk)
{
	double *of_run = g_new0(double, costs->diff->side_count);
	for (const struct cost *cost = costs->rows; cost < costs->rows + costs->count; cost++)
		for (unsigned run = 0; is_unexplained(cost) && run < costs->diff->side_count; run++)
			of_run[run] += cost->of_run[run];
	struct series builds[BUILD_COUNT];
	describe_builds(costs->runs, of_run, builds);
	g_free(of_run);
	double sum = builds[BUILD_NEW].mean - builds[BUILD_BASE].mean, total = costs->total.change;
	if (sum * total <= 0 ||
	    fabs(sum) <= welch_margin(builds[BUILD_BASE], builds[BUILD_NEW], risk))
		return 0;
	return fabs(sum) < fabs(total) ? sum : total;
}

// `balance` is positive if it is in the direction of `verdict`.
static void find_moves(struct costs *costs, enum cost_verdict verdict, double balance)
{
	const struct cost *end = costs->rows + costs->count;
	double sum = 0;
	for (const struct cost *cost = costs->rows; cost < end; cost++)
		sum += cost->verdict == verdict ? fabs(cost->change) : 0;
	for (struct cost *cost = costs->rows; cost < end; cost++) {
		if (cost->verdict == verdict && balance <= MOVED_UP_TO * sum)
			cost->verdict = COST_MOVED;
		else if (cost->verdict == verdict)
			cost->net_growth = fmin(cost->change, balance);
	}
}

static void judge_all(struct costs *costs, const struct diff_weight *totals, double risk)
{
	judge(costs, &costs->total, totals, risk / 2);
	costs->total.net_growth = costs->total.change;
	double whole = size_of(costs, &costs->total);
	for (struct cost *cost = costs->rows; cost < costs->rows + costs->count; cost++)
		judge(costs, cost, totals, risk / 2 * size_of(costs, cost) / whole);
}

static void explain(struct costs *costs, double risk)
{
	find_renamings(costs);
	double balance = find_balance(costs, risk);
	find_moves(costs, COST_SLOWER, balance);
	find_moves(costs, COST_FASTER, -balance);
	struct cost *slower[MOST_PATHS + 1];
	unsigned count = 0;
	if (costs->total.verdict == COST_SLOWER)
		slower[count++] = &costs->total;
	for (size_t i = 0; i < costs->count && count < G_N_ELEMENTS(slower); i++)
		if (costs->rows[i].verdict == COST_SLOWER)
			slower[count++] = &costs->rows[i];
	if (count)
		find_growth_paths(costs, slower, count);
}

struct costs *costs_create(const struct diff *diff, const struct runs *runs, double risk)
{
	struct costs *costs = g_new(struct costs, 1);
	*costs = (struct costs){ diff, runs, .count = diff->count };
	struct diff_weight *totals = g_new0(struct diff_weight, diff->side_count);
	costs->rows = ARENA_NEW(&costs->arena, struct cost, diff->count);
	for (size_t i = 0; i < diff->count; i++) {
		costs->rows[i] = measure(costs, diff->rows[i].weights);
		costs->rows[i].row = &diff->rows[i];
		for (unsigned run = 0; run < diff->side_count; run++)
			diff_weight_add(&totals[run], diff->rows[i].weights[run]);
	}
	costs->total = measure(costs, totals);
	bool has_enough = MIN(runs->count[BUILD_BASE], runs->count[BUILD_NEW]) >= LEAST_RUNS;
	if (has_enough)
		judge_all(costs, totals, risk);
	g_free(totals);
	if (costs->count)
		qsort(costs->rows, costs->count, sizeof(*costs->rows), compare_costs);
	if (has_enough)
		explain(costs, risk);
	return costs;
}

void costs_destroy(struct costs *costs)
{
	arena_deinit(&costs->arena);
	g_free(costs);
}

bool cost_exceeds(const struct costs *costs, const struct cost *cost, double limit)
{
	// Costs that are equal as fractions may differ in their last bits.
	const double rounding = 1e-9;
	return cost->verdict == COST_SLOWER &&
	       costs_percent(costs, cost->net_growth) > limit + rounding;
}

bool costs_exceed(const struct costs *costs, double limit)
{
	bool exceeds = cost_exceeds(costs, &costs->total, limit);
	for (size_t i = 0; i < costs->count; i++)
		exceeds |= cost_exceeds(costs, &costs->rows[i], limit);
	return exceeds;
}

const char *cost_verdict_name(enum cost_verdict verdict)
{
	static const char *const names[] = {
		[COST_UNKNOWN] = "unknown", [COST_NOISE] = "noise", [COST_SLOWER] = "slower",
		[COST_FASTER] = "faster",   [COST_MOVED] = "moved",
	};
	return names[verdict];
}
