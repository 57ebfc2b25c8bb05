#include "cli/commands/diff_runs.h"

#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/invocation/pager.h"
#include "cli/options/runs_options.h"
#include "output/costs/cost_words.h"

static void note_if_too_slow(const struct costs *costs, const struct cost *cost, double limit,
			     GPtrArray *growths)
{
	if (!cost_exceeds(costs, cost, limit))
		return;
	struct buffer text = { 0 };
	text_append_printable(&text, costs_event(costs)->name);
	buffer_append_string(&text, ": ");
	append_cost_name(&text, costs, cost);
	buffer_append_string(&text, " grew from ");
	append_cost_cell(&text, costs, cost, COLUMN_BASE);
	buffer_append_string(&text, " to ");
	append_cost_cell(&text, costs, cost, COLUMN_NEW);
	if (costs->total.mean[BUILD_BASE] > 0)
		buffer_printf(&text, ", by %.2f%% of the base's total",
			      costs_percent(costs, cost->change));
	g_ptr_array_add(growths, buffer_as_string(&text));
}

static struct error *check(const GPtrArray *events, double limit, GPtrArray *growths)
{
	for (unsigned event = 0; event < events->len; event++) {
		const struct costs *costs = events->pdata[event];
		// It must not pass for ever.
		if (costs->total.verdict == COST_UNKNOWN)
			return error_format("--fail-slower has too few runs to tell a change from "
					    "noise: it takes %d a side",
					    LEAST_RUNS);
		note_if_too_slow(costs, &costs->total, limit, growths);
		for (size_t i = 0; i < costs->count; i++)
			note_if_too_slow(costs, &costs->rows[i], limit, growths);
	}
	return NULL;
}

struct error *run_diff_of_runs(const struct invocation *call, const struct diff_runs_options *typed,
			       GPtrArray *growths)
{
	static costs_formatter *const formatters[] = { costs_append_text, costs_append_markdown,
						       costs_append_json };
	struct costs_options options = { NAN, .skips_noise = typed->skips_noise,
					 .is_quiet = typed->is_quiet };
	struct runs_request *request =
		loader_keep(call->loader, g_new0(struct runs_request, 1), g_free);
	unsigned format = 0;
	struct error *err =
		option_choice("--format", typed->format,
			      (const char *[]){ "text", "markdown", "json", NULL }, &format);
	err = err ?: option_percent("--fail-slower", typed->fail_slower, &options.limit);
	err = err ?: runs_options_resolve(call->loader, call->arguments, request);
	request->keys = typed->keys;
	request->has_default_keys = typed->has_default_keys;
	options.knows_work = request->knows_work;
	const GPtrArray *events;
	err = err ?: compare_runs(call->loader, request, &events);
	if (err)
		return err;
	struct buffer out = { 0 };
	formatters[format](&out, events, &options);
	if (formatters[format] == costs_append_text)
		pager_start("diff");
	err = write_fully(STDOUT_FILENO, out.data, out.size);
	buffer_deinit(&out);
	// A reader that leaves early, as `head` does, must not turn a failed check into a pass.
	if (err && err->kind == ERROR_OUTPUT_CLOSED && typed->fail_slower)
		g_clear_pointer(&err, error_destroy);
	if (err || !typed->fail_slower)
		return error_wrap(err, "cannot write the comparison");
	return check(events, options.limit, growths);
}
