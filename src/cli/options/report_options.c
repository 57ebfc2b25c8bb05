#include "cli/options/report_options.h"

#include "cli/commands/browse.h"
#include "cli/commands/report_symbols.h"
#include "cli/load.h"
#include "cli/options/colour_option.h"
#include "cli/options/config.h"
#include "cli/options/graph_option.h"
#include "cli/options/keys_option.h"

#define DEFAULT_KEYS "comm,dso,symbol"
#define DEFAULT_BRANCH_KEYS "comm,dso_from,symbol_from,symbol_to"
#define DEFAULT_TIME_QUANTUM 100000000
#define WIDEST_COLUMN 10000

enum answer {
	UNSAID,
	YES,
	NO
};

// As typed. Only popt writes these.
static struct {
	char *sort, *self, *percent_limit, *parent, *time_quantum, *symbol_filter;
	int children, branches, exclude_other, hide_unresolved;
	int verbose, full_source_path, nanoseconds;
	char *graph, *callers, *fields, *separator, *widths;
	int no_graph, inverted, hierarchy, group, skip_empty;
	int samples, period, levels, quiet, big_numbers;
} typed;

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
	FLAG("children", 0, RARE, children, YES, "add callees' time to callers (the default)"),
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
	FLAG("branch-stack", 'b', RARE, branches, YES, "count recorded branches, not samples"),
	FLAG("no-branch-stack", 0, RARE, branches, NO, "count samples, even if there are branches"),
	POPT_TABLEEND,
};

const struct poptOption layout_option_table[] = {
	TEXT("call-graph", 'g', POPT_ARGFLAG_OPTIONAL, graph, "STYLE",
	     "graph|fractal|flat|folded|none, threshold, caller|callee, "
	     "function|srcline|address, percent|period|count"),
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

// What the command line and the settings say, before the recording is known.
struct choices {
	const char *sort, *sort_origin;
	bool children;
	struct graph_choice graph;
	uint64_t time_quantum;
};

bool report_options_need_text(void)
{
	return typed.callers || typed.hierarchy == YES || typed.separator || typed.widths ||
	       typed.exclude_other || typed.hide_unresolved;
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

static struct error *resolve_layout(struct session *session, struct report_options *options)
{
	bool skips_empty = true, has_groups = true;
	struct error *err = colour_option_resolve(&options->has_colour);
	err = err ?: resolve_answer(typed.skip_empty, "report.skip-empty", &skips_empty);
	err = err ?: resolve_answer(typed.group, "report.group", &has_groups);
	if (!err && typed.separator && (!*typed.separator || strcmp(typed.separator, ".") == 0))
		err = error_usage("--field-separator may be neither empty nor '.'; try -t ,");
	options->shows_empty_events = !skips_empty;
	options->grouping = typed.group == YES ? GROUP_ALL
			    : has_groups       ? GROUP_AS_RECORDED
					       : GROUP_NONE;
	options->time_slices = session->filters.time_text;
	options->separator = typed.separator;
	options->is_quiet = session->is_quiet = typed.quiet;
	if (typed.big_numbers && (options->digit_grouping = newlocale(LC_NUMERIC_MASK, "", 0)))
		session_own(session, options->digit_grouping, (GDestroyNotify)freelocale);
	return err ?: parse_widths(options->widths);
}

// As in perf, a limit on rows is also the threshold of graphs, unless -g gives another.
static struct error *resolve_limit_and_graph(struct graph_choice *graph, double *limit)
{
	static const char setting[] = "report.percent-limit";
	const char *text = typed.percent_limit ?: config_value(setting);
	struct error *err = graph_choice_init(graph);
	err = err
		      ?: option_percent(typed.percent_limit ? "--percent-limit"
							    : config_origin(setting),
					text, limit);
	if (text)
		graph->options.tree.least_percent = *limit;
	err = err ?: graph_choice_parse(graph, "--inverted", typed.inverted ? "caller" : NULL);
	err = err ?: graph_choice_parse(graph, "-g", typed.graph);
	return err ?: graph_choice_parse(graph, "--no-call-graph", typed.no_graph ? "none" : NULL);
}

static struct error *resolve_choices(struct choices *choices, struct report_options *options)
{
	static const char setting[] = "report.sort_order";
	*choices = (struct choices){
		.sort = typed.sort
				?: typed.callers ? "dso,function"
						 : config_value(setting),
		.sort_origin = typed.sort ? "--sort" : config_origin(setting),
		.children = typed.hierarchy != YES,
		.time_quantum = DEFAULT_TIME_QUANTUM,
	};
	options->query.settings = (struct key_settings){ typed.verbose, typed.full_source_path,
							 .nanoseconds = typed.nanoseconds };
	options->outline = (struct outline_options){
		.is_nested = typed.hierarchy == YES,
		.only_named = typed.hide_unresolved,
		.only_with_parent = typed.exclude_other,
		.symbol_part = typed.symbol_filter,
		.symbol = typed.callers,
	};
	options->shows_both_orders = typed.callers != NULL;
	if (typed.hierarchy == YES && (typed.fields || typed.callers))
		return error_usage("--hierarchy cannot be used with %s; leave one out",
				   typed.fields ? "--fields" : "--callers");

	unsigned self = 0;
	struct error *err = option_choice("--self", typed.self,
					  (const char *[]){ "real", "inline", NULL }, &self);
	options->query.self_is_inline = self == 1;
	err = err
		      ?: resolve_answer(typed.callers ? YES : typed.children, "report.children",
					&choices->children);
	err = err ?: parse_time_quantum(typed.time_quantum, &choices->time_quantum);
	err = err ?: resolve_limit_and_graph(&choices->graph, &options->outline.least_percent);
	choices->graph.options.tree.starts_at_row = typed.callers != NULL;
	return err;
}

static void add_if(struct key_list *list, bool is_wanted, const char *names)
{
	struct key_list more = key_list_of(is_wanted ? names : "");
	key_list_add_all(list, &more);
}

// With -F the rows go by the keys of -s and then by the fields, and no column is added unasked.
static struct error *resolve_keys(const struct choices *choices, const char *defaults,
				  struct report_options *options)
{
	bool has_own_columns = typed.fields && *typed.fields != '+';
	struct key_list sort, fields, *columns = &options->columns;
	struct error *err = keys_parse(choices->sort_origin, choices->sort,
				       has_own_columns && !choices->sort ? "" : defaults, &sort);
	err = err ?: keys_parse("--fields", typed.fields, "", &fields);
	if (err)
		return err;
	add_if(&sort, typed.parent || typed.exclude_other, "parent");
	add_if(&sort, typed.callers && !key_list_has(&sort, sort_key_named("symbol")), "function");

	columns->count = 0;
	add_if(columns, !has_own_columns && options->query.children, "overhead_children");
	add_if(columns, !has_own_columns, "overhead");
	add_if(columns, !has_own_columns && typed.levels, "overhead_sys,overhead_us");
	add_if(columns, !has_own_columns && typed.samples, "sample");
	add_if(columns, !has_own_columns && typed.period, "period");
	key_list_add_all(columns, &fields);
	for (unsigned i = 0; i < sort.count && options->outline.is_nested; i++)
		if (sort_key_is_measure(sort.keys[i]))
			key_list_add(columns, sort.keys[i]);
	key_list_add_all(columns, &sort);

	options->query.ordered_by_keys_alone = has_own_columns || sort_key_is_measure(sort.keys[0]);
	options->has_own_columns = typed.fields || typed.widths;
	options->query.keys = sort;
	key_list_add_all(&options->query.keys, &fields);
	options->graph.omits_own_name = !typed.fields && choices->sort &&
					sort.keys[0] == sort_key_named("symbol") &&
					options->graph.tree.key == CALL_BY_FUNCTION;
	return NULL;
}

// Without children that column would only repeat the self time.
static struct error *honour_children_column(const struct key_list *keys, struct choices *choices)
{
	if (!key_list_has(keys, sort_key_named("overhead_children")))
		return NULL;
	choices->children = true;
	return typed.children == NO ? error_usage("overhead_children cannot be used with "
						  "--no-children; leave one out")
				    : NULL;
}

static struct profile_request request_for(const struct choices *choices, enum report_use use,
					  const struct report_options *options)
{
	const struct key_list *keys = &options->query.keys;
	bool has_graphs = options->graph.shape != GRAPH_NONE;
	bool has_lines = key_list_needs_lines(keys) ||
			 (has_graphs && options->graph.tree.key != CALL_BY_FUNCTION);
	struct profile_request request = {
		.needs = key_list_needs(keys) | (typed.branches == YES ? NEEDS_BRANCHES : 0),
		.optional = (has_graphs ? NEEDS_SYMBOLS : 0) |
			    (has_graphs || choices->children ? NEEDS_STACKS : 0),
		.detail = has_lines ? DETAIL_LINES : 0,
		.time_quantum = choices->time_quantum,
	};
	if (typed.hide_unresolved || typed.symbol_filter)
		request.needs |= NEEDS_SYMBOLS;
	if (use == REPORT_IN_BROWSER)
		browse_widen_request(&request);
	if (typed.branches == UNSAID && !choices->sort && (!typed.fields || *typed.fields == '+'))
		request.optional |= NEEDS_DEFAULT_KEYS;
	unsigned all = request.needs | request.optional;
	if ((all & NEEDS_SYMBOLS) && ((all & NEEDS_STACKS) || options->query.self_is_inline))
		request.detail |= DETAIL_INLINES;
	return request;
}

static const char *default_keys(unsigned needs)
{
	return needs & NEEDS_BRANCHES ? DEFAULT_BRANCH_KEYS
	       : needs & NEEDS_TRACES ? "trace"
				      : DEFAULT_KEYS;
}

static struct error *fit_to_profile(const struct choices *choices, const struct profile *profile,
				    struct report_options *options)
{
	bool has_stacks = false;
	for (uint32_t i = 0; i < profile->event_count; i++)
		has_stacks |= profile->events[i].has_stacks && !(profile->needs & NEEDS_BRANCHES);
	options->query.children = choices->children && has_stacks;
	if (!has_stacks)
		options->graph.shape = GRAPH_NONE;
	if (!choices->graph.has_order)
		options->graph.tree.order = options->query.children ? ORDER_CALLER : ORDER_CALLEE;
	struct error *err = resolve_keys(
		choices,
		default_keys(choices->sort ? profile->needs & NEEDS_BRANCHES : profile->needs),
		options);
	return err || !typed.callers ? err : symbol_check(profile, typed.callers);
}

// The same profile, with the totals of what the options leave in view.
static const struct profile *relative_view(struct session *session, const struct profile *profile,
					   const struct report_options *options)
{
	struct profile *view = g_memdup2(profile, sizeof(*profile));
	view->events = g_memdup2(profile->events, profile->event_count * sizeof(*profile->events));
	session_own(session, view, g_free);
	session_own(session, view->events, g_free);
	outline_retotal(view->events, profile, &options->query, &options->outline);
	return view;
}

struct error *report_load(struct session *session, enum report_use use,
			  struct report_options *options, const struct profile **ret)
{
	struct choices choices;
	regex_t parents;
	*options = (struct report_options){ 0 };
	struct error *err = resolve_choices(&choices, options);
	options->graph = choices.graph.options;
	if (use == REPORT_AS_DATA)
		options->graph.shape = GRAPH_NONE;
	err = err ?: resolve_layout(session, options);
	err = err
		      ?: resolve_keys(&choices,
				      default_keys(typed.branches == YES ? NEEDS_BRANCHES : 0),
				      options);
	err = err ?: honour_children_column(&options->query.keys, &choices);
	err = err ?: parents_compile(typed.parent, &parents);
	if (err)
		return err;

	struct profile_request request = request_for(&choices, use, options);
	err = load_profile(session, NULL, &request, ret);
	if (!err && key_list_has(&options->query.keys, sort_key_named("parent"))) {
		bool *is_parent = parents_find(*ret, &parents);
		session_own(session, is_parent, g_free);
		options->query.settings.is_parent = is_parent;
	}
	regfree(&parents);
	err = err ?: fit_to_profile(&choices, *ret, options);
	if (!err && session->filters.shares_are_relative && use != REPORT_IN_BROWSER)
		*ret = relative_view(session, *ret, options);
	return err;
}
