// fastreport diff: what changed between recordings.
#include <unistd.h>

#include "cli/commands/diff_runs.h"
#include "cli/invocation/command.h"
#include "cli/invocation/pager.h"
#include "cli/invocation/stand_in.h"
#include "cli/options/config.h"
#include "cli/options/keys_option.h"
#include "cli/options/runs_options.h"
#include "load/views/diff.h"
#include "output/diff_table.h"
#include "profile/rows/field_keys.h"

#define MOST_NAMED_GROWTHS 10
#define DEFAULT_BASELINE "perf.data.old"

static struct {
	char *compute, *sort, *order, *separator, *fail_above, *fail_slower, *format;
	int children, baseline_only, periods, formulas, skip_noise, quiet;
} typed;

// In perf diff, -C is what -c is elsewhere.
static void on_capital_c(poptContext parser, G_GNUC_UNUSED enum poptCallbackReason reason,
			 G_GNUC_UNUSED const struct poptOption *option, const char *value,
			 G_GNUC_UNUSED const void *data)
{
	poptStuffArgs(parser, (const char *[]){ "--comms", value, NULL });
}

static const struct poptOption capital_c_table[] = {
	{ NULL, 0, POPT_ARG_CALLBACK, on_capital_c, 0, NULL, NULL },
	{ NULL, 'C', POPT_ARG_STRING, NULL, 0, "the same as --comms", "LIST" },
	POPT_TABLEEND,
};

static const struct poptOption options[] = {
	{ "compute", 'c', POPT_ARG_STRING, &typed.compute, 0,
	  "delta-abs (default), delta, ratio or wdiff:OLD,NEW", "COLUMN" },
	{ "children", 0, POPT_ARG_VAL, &typed.children, 1, "count callees' time in their callers",
	  NULL },
	{ "no-children", 0, POPT_ARG_VAL | POPT_ARGFLAG_DOC_HIDDEN, &typed.children, 0,
	  "compare self time (the default)", NULL },
	{ "sort", 's', POPT_ARG_STRING, &typed.sort, 0, "what makes a row (dso,symbol)", "KEYS" },
	{ "order", 'o', POPT_ARG_STRING, &typed.order, 0,
	  "order by this file's column; 0 is the baseline (1)", "N" },
	{ "baseline-only", 'b', POPT_ARG_NONE, &typed.baseline_only, 0,
	  "only rows that the baseline has", NULL },
	{ "period", 'p', POPT_ARG_NONE, &typed.periods, 0, "also show periods", NULL },
	{ "formula", 'F', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &typed.formulas, 0,
	  "also show how each value is worked out", NULL },
	{ "field-separator", 't', POPT_ARG_STRING, &typed.separator, 0,
	  "part the columns by this, unpadded", "TEXT" },
	{ "skip-noise", 0, POPT_ARG_NONE, &typed.skip_noise, 0,
	  "leave out what noise could explain", NULL },
	{ "fail-above", 0, POPT_ARG_STRING, &typed.fail_above, 0,
	  "exit with 3 if a share grew by more points", "PERCENT" },
	OPTION_GROUP(runs_options, NULL),
	{ "fail-slower", 0, POPT_ARG_STRING, &typed.fail_slower, 0,
	  "exit with 3 if a cost grew by more, of the base's total", "PERCENT" },
	{ "format", 0, POPT_ARG_STRING, &typed.format, 0, "of costs: text, markdown or json",
	  "FORMAT" },
	{ "quiet", 'q', POPT_ARG_NONE, &typed.quiet, 0, "no headings and no warnings", NULL },
	{ "stdio", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, NULL, 0, "text (always)", NULL },
	OPTION_GROUP(capital_c_table, NULL),
	PROFILE_OPTIONS,
	POPT_TABLEEND,
};

// The command line's value, else that of perf's setting. `*origin` starts as the flag.
static const char *typed_or_set(const char *text, const char *setting, const char **origin)
{
	if (text || !config_value(setting))
		return text;
	*origin = config_origin(setting);
	return config_value(setting);
}

// As in "wdiff:2,1".
static struct error *parse_factors(const char *flag, const char *text, uint32_t factors[2])
{
	g_auto(GStrv) numbers =
		g_strsplit(text + strlen("wdiff") + (text[strlen("wdiff")] == ':'), ",", 0);
	if (g_strv_length(numbers) != 2)
		return error_usage("%s: wdiff needs two factors, as in wdiff:2,1", flag);
	return option_integer(flag, g_strstrip(numbers[0]), 1, INT32_MAX, &factors[0])
		       ?: option_integer(flag, g_strstrip(numbers[1]), 1, INT32_MAX, &factors[1]);
}

static struct error *resolve_keys(const char *input, struct key_list *ret)
{
	struct key_list keys = { 0 };
	struct error *err = keys_parse("--sort", typed.sort, "dso,symbol",
				       (struct key_context){ .input = input }, &keys);
	if (err)
		return err;
	*ret = diff_keys(&keys);
	bool has_all_fields = false;
	for (unsigned i = 0; i < keys.count; i++)
		has_all_fields |= field_key_is_all(keys.keys[i]);
	if (!ret->count || has_all_fields || key_list_has(&keys, sort_key_named("time")) ||
	    key_list_has(&keys, sort_key_named("parent")))
		return error_usage(
			"diff cannot match rows by '%s'; try dso, symbol, comm or srcline",
			typed.sort);
	return NULL;
}

static struct error *resolve_query(const struct request *request, const char *const *paths,
				   struct diff_query *ret)
{
	static const char *const measures[] = {
		[DIFF_DELTA] = "delta", [DIFF_DELTA_ABS] = "delta-abs", [DIFF_RATIO] = "ratio", NULL
	};
	const char *compute_flag = "--compute", *order_flag = "--order";
	const char *compute = typed_or_set(typed.compute, "diff.compute", &compute_flag);
	const char *order = typed_or_set(typed.order, "diff.order", &order_flag);
	bool is_weighted = compute && g_str_has_prefix(compute, "wdiff");
	unsigned measure = is_weighted ? DIFF_WEIGHTED : DIFF_DELTA_ABS;
	uint32_t ordered_by = 1, factors[2] = { 0 };
	struct key_list keys = { 0 };
	struct error *err = is_weighted ? parse_factors(compute_flag, compute, factors)
					: option_choice(compute_flag, compute, measures, &measure);
	err = err
		      ?: option_integer(order_flag, order, 0, g_strv_length((char **)paths) - 1,
					&ordered_by);
	err = err ?: resolve_keys(request->wall ? NULL : paths[0], &keys);
	*ret = (struct diff_query){
		.keys = keys,
		.has_default_keys = !typed.sort || *typed.sort == '+',
		.children = typed.children,
		.measure = measure,
		.factors = { factors[0], factors[1] },
		.ordered_by = ordered_by,
		.baseline_only = typed.baseline_only,
		.skips_noise = typed.skip_noise,
	};
	if (err)
		return err;
	if (typed.separator && (!*typed.separator || strchr(typed.separator, '.')))
		return error_usage("--field-separator must not be empty or have a '.'");
	return NULL;
}

static void tell_of_growths(const GPtrArray *growths)
{
	pager_finish();
	for (unsigned i = 0; i < MIN(growths->len, MOST_NAMED_GROWTHS); i++)
		message_print("%s", (const char *)growths->pdata[i]);
	if (growths->len > MOST_NAMED_GROWTHS)
		message_print("and %u more grew by more than %s allows",
			      growths->len - MOST_NAMED_GROWTHS,
			      typed.fail_slower ? "--fail-slower" : "--fail-above");
	if (growths->len)
		message_note_threshold();
}

// A reader that leaves early, as `head` does, must not turn a failed check into a pass.
static struct error *write_diff(const struct invocation *call, const struct diff *diff,
				bool is_first)
{
	const struct diff_table_options layout = { typed.periods, typed.formulas,
						   stand_in_is_active(), typed.quiet,
						   typed.separator };
	struct error *err = is_first ? NULL : write_fully(STDOUT_FILENO, "\n", 1);
	err = err ?: diff_table_write(call->run->pool, diff, &layout, STDOUT_FILENO);
	if (err && err->kind == ERROR_OUTPUT_CLOSED && typed.fail_above)
		g_clear_pointer(&err, error_destroy);
	return error_wrap(err, "cannot write the comparison");
}

static struct error *compare(const struct invocation *call, struct comparison *comparison,
			     double limit)
{
	g_autoptr(GPtrArray) growths = g_ptr_array_new_with_free_func(g_free);
	unsigned compared = 0;
	pager_start("diff");
	for (uint32_t event = 0; event < comparison->sides[0].profile->event_count; event++) {
		SCOPED(diff_destroy) struct diff *diff = comparison_of_event(comparison, event);
		if (!diff)
			continue;
		if (typed.fail_above)
			diff_find_growths(diff, limit, growths);
		struct error *err = write_diff(call, diff, compared++ == 0);
		if (err)
			return err;
	}
	tell_of_growths(growths);
	return compared ? NULL : error_format("no event has samples in all of the files");
}

static struct error *compare_costs(const struct invocation *call)
{
	const struct {
		bool is_given;
		const char *flag;
	} of_shares[] = {
		{ typed.compute, "--compute" },	      { typed.children, "--children" },
		{ typed.order, "--order" },	      { typed.baseline_only, "--baseline-only" },
		{ typed.periods, "--period" },	      { typed.separator, "--field-separator" },
		{ typed.fail_above, "--fail-above" }, { typed.formulas, "--formula" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(of_shares); i++)
		if (of_shares[i].is_given)
			return error_usage(
				"%s is for shares, and does not go with --base and --new",
				of_shares[i].flag);
	struct diff_runs_options chosen = {
		.has_default_keys = !typed.sort || *typed.sort == '+',
		.format = typed.format,
		.fail_slower = typed.fail_slower,
		.skips_noise = typed.skip_noise,
		.is_quiet = typed.quiet,
	};
	g_autoptr(GPtrArray) growths = g_ptr_array_new_with_free_func(g_free);
	struct error *err =
		resolve_keys(NULL, &chosen.keys) ?: run_diff_of_runs(call, &chosen, growths);
	tell_of_growths(growths);
	return err;
}

static struct error *run_diff(const struct invocation *call)
{
	message_set_quiet(typed.quiet);
	if (call->options->input_was_given)
		return error_usage("diff takes its files without -i: fastreport diff OLD NEW");
	if (runs_were_given())
		return compare_costs(call);
	if (typed.fail_slower || typed.format)
		return error_usage("%s is for costs: name several runs with --base and --new",
				   typed.fail_slower ? "--fail-slower" : "--format");
	// As in perf, a lone file is the newer one.
	const char *const *named = call->arguments[0] ? call->arguments : call->request->inputs;
	const char *const with_default[] = { DEFAULT_BASELINE, named[0], NULL };
	const char *const *paths = named[1] ? named : with_default;
	struct diff_query query;
	double limit = 0;
	struct error *err = resolve_query(call->request, paths, &query);
	err = err ?: option_percent("--fail-above", typed.fail_above, &limit);
	if (!err && !named[1] && access(DEFAULT_BASELINE, F_OK) != 0)
		return error_format("there is no " DEFAULT_BASELINE
				    " here to compare with; name both "
				    "files: fastreport diff OLD NEW");
	struct comparison comparison;
	err = err ?: comparison_load(call->loader, paths, &query, &comparison);
	// A mistyped filter must not make a check that always passes.
	if (!err && typed.fail_above && !comparison_has_samples(&comparison))
		return error_format(
			"--fail-above has nothing to check: no sample is left to compare");
	g_autofree char *uneven = err ? NULL : comparison_uneven_merges(&comparison);
	if (uneven)
		return error_format(
			"%s, so a ratio would mislead; name the runs with --base and --new",
			uneven);
	return err ?: compare(call, &comparison, limit);
}

static bool names_inputs(const char *const *arguments)
{
	return has_arguments(arguments) || runs_were_given();
}

static const struct command diff_command = {
	.name = "diff",
	.summary = "what changed between recordings",
	.arguments = "[OLD] [NEW]...",
	.examples =
		(const char *const[]){
			"fastreport diff before.data after.data",
			"fastreport diff --base old/*.data --new new/*.data --fail-slower 5",
			NULL },
	.options = options,
	.unsupported_flags = "-D --dump-raw-trace --cycles-hist --stream",
	.idle_flags = "-m --modules -v --verbose",
	.skips_default_input = names_inputs,
	.run = run_diff,
};
REGISTER_COMMAND(diff_command);
