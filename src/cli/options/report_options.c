#include "cli/options/report_options.h"

#include "cli/options/colour_option.h"
#include "cli/options/config.h"
#include "cli/options/graph_option.h"
#include "cli/options/keys_option.h"
#include "cli/options/report_symbols.h"
#include "cli/process/message.h"

#define DEFAULT_TIME_QUANTUM 100000000
#define WIDEST_COLUMN 10000

enum answer {
	UNSAID,
	YES,
	NO
};

static char no_flag[] = ""; // popt makes it NULL for a flag that comes without its value.

// As typed. Only popt writes these.
static struct {
	char *sort, *self, *percent_limit, *parent, *time_quantum, *symbol_filter, *parallelism;
	int children, memory, latency, branches, exclude_other, hide_unresolved;
	int verbose, full_source_path, nanoseconds, raw_trace;
	char *graph, *callers, *fields, *separator, *widths, *ranking_event;
	int no_graph, history, inverted, hierarchy, group, skip_empty;
	int samples, period, levels, quiet, big_numbers;
} typed = { .graph = no_flag };

#define RARE POPT_ARGFLAG_DOC_HIDDEN
#define TEXT(name, letter, flags, field, value, help)                                              \
	{                                                                                          \
		name, letter, POPT_ARG_STRING | (flags), &typed.field, 0, help, value              \
	}
#define FLAG(name, letter, flags, field, answer, help)                                             \
	{                                                                                          \
		name, letter, POPT_ARG_VAL | (flags), &typed.field, answer, help, NULL             \
	}

const struct poptOption row_option_table[] = {
	TEXT("sort", 's', 0, sort, "KEYS", "what makes a row (" DEFAULT_KEYS ")"),
	FLAG("children", 0, RARE, children, YES, "add callees' time to callers (report's default)"),
	FLAG("no-children", 0, 0, children, NO, "only self time, with the callers below it"),
	TEXT("self", 0, 0, self, "real|inline", "which function gets self time (real)"),
	TEXT("percent-limit", 0, 0, percent_limit, "PERCENT", "hide smaller rows and branches"),
	TEXT("parent", 'p', RARE, parent, "REGEX", "the callers that the key 'parent' looks for"),
	FLAG("exclude-other", 'x', RARE, exclude_other, YES, "hide rows without such a parent"),
	FLAG("hide-unresolved", 'U', RARE, hide_unresolved, YES, "hide rows without a symbol"),
	TEXT("symbol-filter", 0, RARE, symbol_filter, "TEXT", "only rows whose symbol holds this"),
	TEXT("time-quantum", 0, RARE, time_quantum, "TIME", "the step of the key 'time' (100ms)"),
	FLAG("ns", 0, RARE, nanoseconds, YES, "show times in nanoseconds"),
	FLAG("full-source-path", 0, RARE, full_source_path, YES, "show source files' folders"),
	FLAG("raw-trace", 0, RARE, raw_trace, YES,
	     "show tracepoints' fields as they were recorded"),
	FLAG("branch-stack", 'b', RARE, branches, YES, "count recorded branches, not samples"),
	FLAG("no-branch-stack", 0, RARE, branches, NO, "count samples, even if there are branches"),
	FLAG("latency", 0, RARE, latency, YES,
	     "order by the share of wall-clock time, not of CPU time"),
	TEXT("parallelism", 0, RARE, parallelism, "LIST",
	     "only samples while that many threads ran, as in 1,2-4"),
	FLAG("mem-mode", 0, RARE, memory, YES, "weigh by the cost of each access to memory"),
	POPT_TABLEEND,
};

const struct poptOption layout_option_table[] = {
	TEXT("call-graph", 'g', POPT_ARGFLAG_OPTIONAL, graph, "STYLE",
	     "graph|fractal|flat|folded|none, threshold, caller|callee, "
	     "function|srcline|address, percent|period|count"),
	FLAG("branch-history", 0, RARE, history, YES,
	     "graphs of the branches that led to each sample"),
	FLAG("no-call-graph", 0, RARE, no_graph, YES, "the same as -g none"),
	FLAG("inverted", 'G', RARE, inverted, YES, "the same as -g caller"),
	TEXT("callers", 0, 0, callers, "SYMBOL", "one function's callers and callees"),
	FLAG("hierarchy", 'H', 0, hierarchy, YES, "nest the rows, one key to a level"),
	FLAG("no-hierarchy", 0, RARE, hierarchy, NO, "do not nest the rows (the default)"),
	TEXT("fields", 'F', RARE, fields, "KEYS", "the columns"),
	FLAG("show-nr-samples", 'n', 0, samples, YES, "add a column of sample counts"),
	FLAG("show-total-period", 0, RARE, period, YES, "add a column of periods"),
	FLAG("show-cpu-utilization", 0, RARE, levels, YES, "add columns for kernel and user mode"),
	FLAG("group", 0, RARE, group, YES, "show all events side by side"),
	FLAG("no-group", 0, RARE, group, NO, "give each event of a group its own table"),
	TEXT("group-sort-idx", 0, RARE, ranking_event, "N",
	     "order a group's rows by this event (0)"),
	FLAG("skip-empty", 0, RARE, skip_empty, YES,
	     "leave out events without samples (the default)"),
	FLAG("no-skip-empty", 0, RARE, skip_empty, NO, "show events without samples"),
	TEXT("field-separator", 't', RARE, separator, "TEXT", "put this between columns"),
	TEXT("column-widths", 'w', RARE, widths, "WIDTHS", "fixed widths; 0 fits the contents"),
	FLAG("big-num", 'B', RARE, big_numbers, YES, "group digits as the locale does"),
	FLAG("verbose", 'v', RARE, verbose, YES, "show files' paths and symbols' offsets"),
	FLAG("quiet", 'q', RARE, quiet, YES, "no headings and no warnings"),
	COLOUR_OPTION,
	POPT_TABLEEND,
};

// What holds where neither an option nor a setting says otherwise.
static struct {
	bool children, graphs;
	double least_percent;
} defaults = { .children = true, .graphs = true };

void report_options_default_to_top(bool is_text)
{
	defaults.children = false;
	defaults.graphs = !is_text || typed.graph != no_flag || typed.inverted || typed.callers;
	defaults.least_percent = is_text ? 1 : 0;
}

bool report_options_need_text(void)
{
	return typed.callers || typed.separator || typed.widths || typed.exclude_other ||
	       typed.hide_unresolved;
}

static struct error *resolve_answer(int answer, const char *setting, bool *ret)
{
	if (answer == UNSAID)
		return config_boolean(setting, ret);
	*ret = answer == YES;
	return NULL;
}

static struct error *parse_time_quantum(const char *text, uint64_t *ret)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	if (!text)
		return NULL;
	char *unit;
	double value = g_ascii_strtod(text, &unit);
	unit += strspn(unit, " ");
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++, value *= 1000) {
		if ((!*unit || strcmp(unit, units[i]) == 0) && value >= 1 && value < 1e18) {
			*ret = (uint64_t)(value + 0.5);
			return NULL;
		}
	}
	return error_usage(
		"--time-quantum needs a time such as 100ms, in s, ms, us or ns, not '%s'", text);
}

static struct error *parse_widths(uint32_t widths[MOST_SORT_KEYS])
{
	g_auto(GStrv) words = g_strsplit(typed.widths ?: "", ",", MOST_SORT_KEYS);
	struct error *err = NULL;
	for (unsigned i = 0; words[i] && !err; i++)
		err = option_integer("--column-widths", g_strstrip(words[i]), 0, WIDEST_COLUMN,
				     &widths[i]);
	return err;
}

static struct error *resolve_layout(struct loader *loader, struct report_options *options)
{
	bool skips_empty = true, has_groups = true;
	struct error *err = colour_option_resolve(&options->has_colour);
	err = err ?: resolve_answer(typed.skip_empty, "report.skip-empty", &skips_empty);
	err = err ?: resolve_answer(typed.group, "report.group", &has_groups);
	if (!err && typed.separator && (!*typed.separator || strcmp(typed.separator, ".") == 0))
		err = error_usage("--field-separator may be neither empty nor '.'; try -t ,");
	options->shows_empty_events = !skips_empty;
	err = err
		      ?: option_integer("--group-sort-idx", typed.ranking_event, 0, UINT16_MAX,
					&options->query.ranking_event);
	options->grouping = typed.group == YES ? GROUP_ALL
			    : has_groups       ? GROUP_AS_RECORDED
					       : GROUP_NONE;
	options->has_own_columns = typed.fields || typed.widths;
	options->separator = typed.separator;
	options->is_quiet = typed.quiet;
	message_set_quiet(typed.quiet);
	if (typed.big_numbers && (options->digit_grouping = newlocale(LC_NUMERIC_MASK, "", 0)))
		loader_keep(loader, options->digit_grouping, (GDestroyNotify)freelocale);
	return err ?: parse_widths(options->widths);
}

// As in perf, a limit on rows is also the threshold of graphs, unless -g gives another.
static struct error *resolve_limit_and_graph(struct graph_choice *graph, double *limit)
{
	static const char setting[] = "report.percent-limit";
	const char *text = typed.percent_limit ?: config_value(setting);
	struct error *err = graph_choice_init(graph);
	*limit = defaults.least_percent;
	err = err
		      ?: option_percent(typed.percent_limit ? "--percent-limit"
							    : config_origin(setting),
					text, limit);
	if (text)
		graph->options.tree.least_percent = *limit;
	err = err
		      ?: graph_choice_parse(graph, "--branch-history",
					    typed.history ? "address" : NULL);
	err = err ?: graph_choice_parse(graph, "--inverted", typed.inverted ? "caller" : NULL);
	err = err ?: graph_choice_parse(graph, "-g", typed.graph == no_flag ? NULL : typed.graph);
	return err
		       ?: graph_choice_parse(graph, "--no-call-graph",
					     typed.no_graph || !defaults.graphs ? "none" : NULL);
}

static struct error *resolve_rows(struct report_request *request)
{
	struct report_options *options = &request->options;
	options->query.settings = (struct key_settings){ typed.verbose, typed.full_source_path,
							 .nanoseconds = typed.nanoseconds };
	options->outline = (struct outline_options){
		.is_nested = typed.hierarchy == YES,
		.only_named = typed.hide_unresolved,
		.only_with_parent = typed.exclude_other,
		.symbol_substring = typed.symbol_filter,
		.symbol = typed.callers,
	};
	options->shows_both_orders = typed.callers != NULL;
	if (typed.hierarchy == YES && (typed.fields || typed.callers))
		return error_usage("--hierarchy cannot be used with %s; leave one out",
				   typed.fields ? "--fields" : "--callers");

	if (typed.history && typed.branches == YES)
		return error_usage("--branch-history cannot be used with -b; leave one out");

	unsigned self = 0;
	struct error *err = option_choice("--self", typed.self,
					  (const char *[]){ "real", "inline", NULL }, &self);
	options->query.self_is_inline = self == 1;
	request->children =
		defaults.children && typed.hierarchy != YES && !typed.memory && !typed.history;
	err = err
		      ?: resolve_answer(typed.callers ? YES : typed.children, "report.children",
					&request->children);
	request->insists_on_children =
		typed.callers || typed.children == YES || config_value("report.children");
	request->needs.time_quantum = DEFAULT_TIME_QUANTUM;
	return err ?: parse_time_quantum(typed.time_quantum, &request->needs.time_quantum);
}

static struct error *resolve_graph(struct report_request *request)
{
	struct graph_choice graph;
	struct error *err =
		resolve_limit_and_graph(&graph, &request->options.outline.least_percent);
	request->options.graph = graph.options;
	request->options.graph.tree.starts_at_row = typed.callers != NULL;
	request->has_graph_order = graph.has_order;
	request->wants_branches_in_graphs = graph.wants_branches;
	return err;
}

static struct error *parse_key_choice(const struct request *loaded, const char *flag,
				      const char *text, struct key_choice *ret)
{
	*ret = (struct key_choice){ .is_given = text, .replaces_default = text && *text != '+' };
	const struct key_context context = { typed.raw_trace, loaded->wall || typed.latency
								      ? NULL
								      : loaded->inputs[0] };
	return keys_parse(flag, text, "", context, &ret->keys);
}

// NULL unless the user has named that key.
static const char *given_key(const struct report_request *request, const char *name)
{
	const struct sort_key *key = sort_key_named(name);
	return key_list_has(&request->sort.keys, key) || key_list_has(&request->fields.keys, key)
		       ? name
		       : NULL;
}

static struct error *resolve_keys(const struct request *loaded, struct report_request *request)
{
	static const char setting[] = "report.sort_order";
	const char *sort = typed.sort ?: typed.callers ? "dso,function" : config_value(setting);
	struct error *err = parse_key_choice(loaded, typed.sort ? "--sort" : config_origin(setting),
					     sort, &request->sort);
	if (sort && *sort == '+' && !sort[1 + strspn(sort + 1, ", \t")])
		g_clear_pointer(&err, error_destroy); // The default keys are enough.
	err = err ?: parse_key_choice(loaded, "--fields", typed.fields, &request->fields);

	// Without children that column would only repeat the self time.
	const char *name =
		given_key(request, "overhead_children") ?: given_key(request, "latency_children");
	if (err || !name)
		return err;
	request->children = request->insists_on_children = true;
	return typed.children == NO
		       ? error_usage("%s cannot be used with --no-children; leave one out", name)
		       : NULL;
}

static void destroy_levels(void *levels)
{
	range_set_deinit(levels);
	g_free(levels);
}

static struct error *resolve_levels(struct loader *loader, struct view_needs *needs)
{
	if (!typed.parallelism)
		return NULL;
	struct range_set *levels = loader_keep(loader, g_new0(struct range_set, 1), destroy_levels);
	needs->levels = levels;
	return option_numbers("--parallelism", typed.parallelism, 1, UINT32_MAX, levels);
}

static void destroy_pattern(void *pattern)
{
	regfree(pattern);
	g_free(pattern);
}

struct error *report_options_resolve(struct loader *loader, enum report_use use,
				     const struct view_needs *needs, struct report_request *ret)
{
	static const enum branch_choice branch_choices[] = {
		[UNSAID] = BRANCHES_IF_DEFAULT, [YES] = BRANCHES_ALWAYS, [NO] = BRANCHES_NEVER
	};
	g_autofree regex_t *parents = g_new(regex_t, 1);
	struct report_request request = {
		.use = use,
		.fields_are_raw = typed.raw_trace,
		.adds_levels = typed.levels,
		.adds_samples = typed.samples,
		.adds_period = typed.period,
		.branches = branch_choices[typed.history ? NO : typed.branches],
		.has_branch_history = typed.history,
		.counts_branches = typed.history && use == REPORT_AS_TEXT &&
				   !filter_drops_frames(loader->request->filter),
		.prefers_latency = typed.latency,
		.is_of_memory = typed.memory,
		.parents = parents,
		.adds_parent = typed.parent || typed.exclude_other,
		.needs = *needs,
	};
	struct error *err = resolve_rows(&request) ?: resolve_graph(&request);
	err = err ?: resolve_layout(loader, &request.options);
	err = err ?: resolve_keys(loader->request, &request) ?: resolve_levels(loader, &request.needs);
	err = err ?: parents_compile(typed.parent, parents);
	if (err)
		return err;
	loader_keep(loader, TAKE(parents), destroy_pattern);
	*ret = request;
	return NULL;
}

struct error *report_options_load(struct loader *loader, enum report_use use,
				  const struct view_needs *needs, struct report *ret)
{
	struct report_request request;
	struct error *err = report_options_resolve(loader, use, needs, &request);
	err = err ?: report_load(loader, &request, ret);
	return err || !typed.callers ? err : symbol_check(ret->profile, typed.callers);
}
