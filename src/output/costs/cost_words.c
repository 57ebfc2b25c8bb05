#include "output/costs/cost_words.h"

#include <math.h>

#define MOST_UNCHANGED_SHOWN 5

const char *const cost_titles[COST_COLUMN_COUNT] = { "Base", "New", "Change", "Interval",
						     "Verdict" };

const struct profile_event *costs_event(const struct costs *costs)
{
	return &costs->diff->sides->profile->events[costs->diff->sides->event];
}

GPtrArray *costs_worth_showing(const struct costs *costs, const struct costs_options *options,
			       unsigned most_changed)
{
	GPtrArray *shown = g_ptr_array_new();
	g_ptr_array_add(shown, (void *)&costs->total);
	unsigned changed = 0, unchanged = 0;
	for (const struct cost *cost = costs->rows; cost < costs->rows + costs->count; cost++) {
		bool is_skipped = options->skips_noise && cost->verdict == COST_NOISE;
		if (cost_has_changed(cost)
			    ? changed++ < most_changed || cost_exceeds(costs, cost, options->limit)
			    : !is_skipped && unchanged++ < MOST_UNCHANGED_SHOWN)
			g_ptr_array_add(shown, (void *)cost);
	}
	return shown;
}

bool cost_has_own_path(const struct costs *costs, const struct cost *cost)
{
	const struct growth_path *own = &cost->path, *total = &costs->total.path;
	if (!own->count || !cost->row || !total->count)
		return own->count;
	// A name is kept once, so equal ones are the same pointer.
	return own->names[own->count - 1] != total->names[total->count - 1] ||
	       own->count > total->count;
}

// Four digits, in the unit that suits the base's total, so that a column has one unit.
static void append_amount(struct buffer *out, const struct costs *costs, double amount)
{
	static const char *const times[] = { " ns", " us", " ms", " s" }, *const counts[] = {
		"", " k", " M", " G"
	};
	double largest = fmax(costs->total.mean[BUILD_BASE], costs->total.mean[BUILD_NEW]);
	int digits = largest > 0 ? (int)floor(log10(largest)) : 0, step = CLAMP(digits / 3, 0, 3);
	buffer_printf(out, "%.*f%s", MAX(3 - (digits - 3 * step), 0), amount / pow(1000, step),
		      (costs_event(costs)->counts_time ? times : counts)[step]);
}

void append_cost_cell(struct buffer *out, const struct costs *costs, const struct cost *cost,
		      enum cost_column column)
{
	double change = costs_percent(costs, cost->change),
	       margin = costs_percent(costs, cost->margin);
	if (column == COLUMN_BASE || column == COLUMN_NEW)
		append_amount(out, costs,
			      cost->mean[column == COLUMN_BASE ? BUILD_BASE : BUILD_NEW]);
	else if (column == COLUMN_VERDICT)
		buffer_append_string(out, cost_verdict_name(cost->verdict));
	else if (!isfinite(column == COLUMN_CHANGE ? change : margin))
		buffer_append_string(out, "N/A");
	else if (column == COLUMN_CHANGE)
		buffer_printf(out, "%+.2f%%", change);
	else
		buffer_printf(out, "%+.2f%% to %+.2f%%", change - margin, change + margin);
}

void append_cost_name(struct buffer *out, const struct costs *costs, const struct cost *cost)
{
	if (!cost->row)
		buffer_append_string(out, "the total");
	for (unsigned i = 0; cost->row && i < costs->diff->query.keys.count; i++) {
		buffer_append_string(out, i ? " " : "");
		diff_append_key(out, costs->diff, cost->row, i);
	}
}

void append_cost_notes(struct buffer *out, const struct costs *costs,
		       const struct costs_options *options, const char *prefix)
{
	const unsigned *count = costs->runs->count;
	buffer_printf(out, "%sThe mean cost of %s, over %u run%s of the base and %u new.\n", prefix,
		      options->knows_work ? "a unit of work" : "a run", count[BUILD_BASE],
		      count[BUILD_BASE] == 1 ? "" : "s", count[BUILD_NEW]);
	buffer_printf(out, "%sChanges are in percent of the base's total.", prefix);
	if (costs->total.verdict == COST_UNKNOWN) {
		buffer_printf(out,
			      "\n%sToo few runs to tell a change from noise: it takes %d a side, "
			      "and 5 or more are better.\n",
			      prefix, LEAST_RUNS);
		return;
	}
	buffer_printf(out, " All intervals hold at once, with %.0f%% confidence.\n",
		      100 * (1 - RISK_OF_ALARM));
	double unseen = costs_percent(costs, costs->total.change + costs->total.margin);
	if (costs->total.verdict == COST_NOISE && unseen > options->limit)
		buffer_printf(out,
			      "%sThese runs cannot rule out that the total grew by %.1f%%; more "
			      "runs would narrow that.\n",
			      prefix, unseen);
}
