// fastreport diff: what changed between recordings.
#include <unistd.h>

#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/load.h"
#include "cli/options/config.h"
#include "cli/options/keys_option.h"
#include "cli/process/pager.h"
#include "output/diff_table.h"
#include "profile/diff/event_match.h"

#define MOST_NAMED_GROWTHS 10
#define DEFAULT_BASELINE "perf.data.old"

static struct {
	char *compute, *sort, *order, *separator, *fail_above;
	int children, baseline_only, periods, skip_noise, quiet;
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
	{ "compute", 'c', POPT_ARG_STRING, &typed.compute, 0, "delta-abs (default), delta or ratio",
	  "COLUMN" },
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
	{ "field-separator", 't', POPT_ARG_STRING, &typed.separator, 0,
	  "part the columns by this, unpadded", "TEXT" },
	{ "skip-noise", 0, POPT_ARG_NONE, &typed.skip_noise, 0,
	  "ignore what sampling noise could explain", NULL },
	{ "fail-above", 0, POPT_ARG_STRING, &typed.fail_above, 0,
	  "exit with 3 if a share grew by more points", "PERCENT" },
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

static struct error *resolve_query(unsigned input_count, struct diff_query *ret)
{
	static const char *const measures[] = {
		[DIFF_DELTA] = "delta", [DIFF_DELTA_ABS] = "delta-abs", [DIFF_RATIO] = "ratio", NULL
	};
	const char *compute_flag = "--compute", *order_flag = "--order";
	const char *compute = typed_or_set(typed.compute, "diff.compute", &compute_flag);
	const char *order = typed_or_set(typed.order, "diff.order", &order_flag);
	unsigned measure = DIFF_DELTA_ABS;
	uint32_t ordered_by = 1;
	struct key_list keys = { 0 };
	struct error *err = option_choice(compute_flag, compute, measures, &measure);
	err = err ?: option_integer(order_flag, order, 0, input_count - 1, &ordered_by);
	err = err ?: keys_parse("--sort", typed.sort, "dso,symbol", &keys);
	*ret = (struct diff_query){
		.keys = diff_keys(&keys),
		.children = typed.children,
		.measure = measure,
		.ordered_by = ordered_by,
		.baseline_only = typed.baseline_only,
		.skips_noise = typed.skip_noise,
	};
	if (err)
		return err;
	if (!ret->keys.count || key_list_has(&keys, sort_key_named("time")) ||
	    key_list_has(&keys, sort_key_named("parent")))
		return error_usage(
			"diff cannot match rows by '%s'; try dso, symbol, comm or srcline",
			typed.sort);
	if (typed.separator && (!*typed.separator || strchr(typed.separator, '.')))
		return error_usage("--field-separator must not be empty or have a '.'");
	return NULL;
}

// As in perf, a lone file is the newer one.
static GArray *name_sides(const struct session *session)
{
	GArray *sides = g_array_new(FALSE, FALSE, sizeof(struct diff_side));
	const char *const *arguments =
		session->arguments[0] ? session->arguments : session->options->inputs;
	if (!arguments[1])
		g_array_append_val(sides, (struct diff_side){ .path = DEFAULT_BASELINE });
	for (; *arguments; arguments++)
		g_array_append_val(sides, (struct diff_side){ .path = *arguments });
	return sides;
}

static struct error *load_side(struct session *session, const struct diff_query *query,
			       struct diff_side *side)
{
	const struct profile_request request = {
		.needs = key_list_needs(&query->keys) | (query->children ? NEEDS_STACKS : 0),
		.detail = (query->children ? DETAIL_INLINES : 0) |
			  (key_list_needs_lines(&query->keys) ? DETAIL_LINES : 0),
	};
	return load_profile(session, side->path, &request, &side->profile);
}

// Points each side at its counterpart of the baseline's event. Warns if one has none.
static bool match_event(struct session *session, GArray *sides, uint32_t index)
{
	struct diff_side *baseline = &g_array_index(sides, struct diff_side, 0);
	const struct profile_event *event = &baseline->profile->events[index];
	for (struct diff_side *side = baseline; event->samples && side < baseline + sides->len;
	     side++) {
		side->event = matching_event(baseline->profile, index, side->profile);
		if (side->event == NO_MATCHING_EVENT) {
			warnings_add(session->run->warnings, WARNING_NOTICE,
				     "%s has no samples of event '%s'", side->path, event->name);
			return false;
		}
		const struct profile_event *own = &side->profile->events[side->event];
		if (strcmp(own->name, event->name) != 0)
			warnings_add(session->run->warnings, WARNING_NOTICE,
				     "'%s' of %s is compared with '%s'", own->name, side->path,
				     event->name);
		if (typed.children && !own->has_stacks)
			warnings_add(session->run->warnings, WARNING_NOTICE,
				     "%s has no call chains, so --children shows its self time",
				     side->path);
	}
	return event->samples;
}

static void describe_growth(GPtrArray *growths, const struct diff *diff, const struct diff_row *row,
			    unsigned side)
{
	struct buffer text = { 0 };
	for (unsigned i = 0; i < diff->query.keys.count; i++) {
		diff_append_key(&text, diff, row, i);
		buffer_append_string(&text, " ");
	}
	buffer_printf(&text, "grew by %.2f points in %s, from %.2f%% to %.2f%%%s",
		      diff_delta(diff, row, side), diff->sides[side].path, diff_share(diff, row, 0),
		      diff_share(diff, row, side),
		      diff_is_noise(diff, row, side, DIFF_DELTA) ? " (noise could explain it)"
								 : "");
	g_ptr_array_add(growths, buffer_as_string(&text));
}

static void find_growths(GPtrArray *growths, const struct diff *diff, double limit)
{
	// Shares that are equal as fractions may differ in their last bits.
	const double rounding = 1e-9;
	for (const struct diff_row *row = diff->rows; row < diff->rows + diff->count; row++)
		for (unsigned side = 1; side < diff->side_count; side++)
			if (diff_delta(diff, row, side) > limit + rounding &&
			    !(diff->query.skips_noise &&
			      diff_is_noise(diff, row, side, DIFF_DELTA)))
				describe_growth(growths, diff, row, side);
}

static void tell_of_growths(struct session *session, const GPtrArray *growths)
{
	pager_finish();
	for (unsigned i = 0; i < MIN(growths->len, MOST_NAMED_GROWTHS); i++)
		message_print("%s", (const char *)growths->pdata[i]);
	if (growths->len > MOST_NAMED_GROWTHS)
		message_print("and %u more grew by more than --fail-above allows",
			      growths->len - MOST_NAMED_GROWTHS);
	session->crossed_threshold = growths->len;
}

// A reader that leaves early, as `head` does, must not turn a failed check into a pass.
static struct error *write_diff(struct session *session, const struct diff *diff, bool is_first)
{
	const struct diff_table_options layout = { typed.periods, typed.quiet, typed.separator };
	struct error *err = is_first ? NULL : write_fully(STDOUT_FILENO, "\n", 1);
	err = err ?: diff_table_write(session->run->pool, diff, &layout, STDOUT_FILENO);
	if (err && err->kind == ERROR_OUTPUT_CLOSED && typed.fail_above)
		g_clear_pointer(&err, error_destroy);
	return error_wrap(err, "cannot write the comparison");
}

static struct error *compare(struct session *session, GArray *sides, const struct diff_query *query,
			     double limit)
{
	const struct diff_side *baseline = &g_array_index(sides, struct diff_side, 0);
	g_autoptr(GPtrArray) growths = g_ptr_array_new_with_free_func(g_free);
	unsigned compared = 0;
	pager_start("diff");
	for (uint32_t event = 0; event < baseline->profile->event_count; event++) {
		if (!match_event(session, sides, event))
			continue;
		SCOPED(diff_destroy)
		struct diff *diff = diff_create(session->run, baseline, sides->len, query);
		if (typed.fail_above)
			find_growths(growths, diff, limit);
		struct error *err = write_diff(session, diff, compared++ == 0);
		if (err)
			return err;
	}
	tell_of_growths(session, growths);
	return compared ? NULL : error_format("no event has samples in all of the files");
}

static bool has_samples(const GArray *sides)
{
	for (unsigned i = 0; i < sides->len; i++)
		if (g_array_index(sides, struct diff_side, i).profile->entry_count)
			return true;
	return false;
}

static struct error *run_diff(struct session *session)
{
	session->is_quiet = typed.quiet;
	if (session->options->input_was_given)
		return error_usage("diff takes its files without -i: fastreport diff OLD NEW");
	g_autoptr(GArray) sides = name_sides(session);
	struct diff_query query;
	double limit = 0;
	struct error *err = resolve_query(sides->len, &query);
	err = err ?: option_percent("--fail-above", typed.fail_above, &limit);
	bool names_baseline = session->arguments[0] && session->arguments[1];
	if (!err && !names_baseline && access(DEFAULT_BASELINE, F_OK) != 0)
		return error_format("there is no " DEFAULT_BASELINE
				    " here to compare with; name both "
				    "files: fastreport diff OLD NEW");
	for (unsigned i = 0; !err && i < sides->len; i++) {
		const char *path = g_array_index(sides, struct diff_side, i).path;
		session->uses_kernel_offsets |= *path == '@' || input_is_saved(path);
	}
	for (unsigned i = 0; !err && i < sides->len; i++)
		err = load_side(session, &query, &g_array_index(sides, struct diff_side, i));
	// A mistyped filter must not make a check that always passes.
	if (!err && typed.fail_above && !has_samples(sides))
		return error_format(
			"--fail-above has nothing to check: no sample is left to compare");
	return err ?: compare(session, sides, &query, limit);
}

static const struct command diff_command = {
	.name = "diff",
	.summary = "what changed between recordings",
	.arguments = "[OLD] [NEW]...",
	.examples = (const char *const[]){ "fastreport diff before.data after.data",
					   "fastreport diff --children --skip-noise --fail-above 2 "
					   "main.pb.gz perf.data",
					   NULL },
	.options = options,
	.unsupported_flags = "-D --dump-raw-trace -F --formula -m --modules -v --verbose "
			     "--cycles-hist --stream",
	.skips_default_input = has_arguments,
	.run = run_diff,
};
REGISTER_COMMAND(diff_command);
