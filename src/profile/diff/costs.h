// What a run costs, in total and row by row, before and after a change. Unlike shares, costs do not
// move when another row does; and several runs a side show how much they vary by themselves.
// Threads: immutable once made. Ownership: it borrows the diff and the runs.
#pragma once

#include "profile/diff/diff.h"

#define LEAST_RUNS 3	   // A side. Fewer say next to nothing of the variance.
#define RISK_OF_ALARM 0.05 // That any interval of a comparison misses the truth.

enum build {
	BUILD_BASE,
	BUILD_NEW,
	BUILD_COUNT,
};

// Each side of the diff is a run, and the base's come first.
struct runs {
	unsigned count[BUILD_COUNT];
	const double *work; // By run: what its cost is divided by.
};

static inline enum build build_of_run(const struct runs *runs, unsigned run)
{
	return run < runs->count[BUILD_BASE] ? BUILD_BASE : BUILD_NEW;
}

enum cost_verdict {
	COST_UNKNOWN, // There are too few runs.
	COST_NOISE,
	COST_SLOWER,
	COST_FASTER,
	COST_MOVED, // It changed, but other rows changed the other way.
};

// Functions, each calling the next.
struct growth_path {
	const char **names;
	unsigned count; // 0 if no path explains the growth.
	double growth;	// Of the stacks that have it.
};

struct cost {
	const struct diff_row *row; // NULL for the total.
	const double *of_run;
	double mean[BUILD_COUNT];
	double change, margin; // The truth is within the margin of the change. NAN if unknown.
	enum cost_verdict verdict;
	double net_growth; // If it is slower: how much of that the other rows do not make up for.
	struct growth_path path; // For the largest growths.
};

struct costs {
	const struct diff *diff;
	const struct runs *runs;
	struct cost total;
	struct cost *rows; // Those that changed first, and among equals the largest change.
	size_t count;
	struct arena arena;
};

// The diff must not count children. `risk` is this event's part of RISK_OF_ALARM.
struct costs *costs_create(const struct diff *diff, const struct runs *runs, double risk);
void costs_destroy(struct costs *costs);
DEFINE_SCOPED(struct costs, costs_destroy)

static inline bool cost_has_changed(const struct cost *cost)
{
	return cost->verdict > COST_NOISE;
}

// `amount` in percent of the base's total. Not finite if that is 0.
static inline double costs_percent(const struct costs *costs, double amount)
{
	return amount != 0 ? 100 * amount / costs->total.mean[BUILD_BASE] : 0;
}

// Whether it is slower by more than `limit` percent of the base's total.
bool cost_exceeds(const struct costs *costs, const struct cost *cost, double limit);
// Whether the total or any row is.
bool costs_exceed(const struct costs *costs, double limit);

const char *cost_verdict_name(enum cost_verdict verdict);
