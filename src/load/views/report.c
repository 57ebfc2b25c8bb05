#include "load/views/report.h"

#include "base/text.h"
#include "dimension/branch_notes.h"
#include "profile/rows/field_keys.h"

#define DEFAULT_BRANCH_KEYS "comm,dso_from,symbol_from,symbol_to"
#define DEFAULT_WALL_KEYS "comm,state,symbol"
#define DEFAULT_HISTORY_KEYS "srcline,symbol,dso"
#define DEFAULT_MEMORY_KEYS                                                                        \
	"local_weight,mem,symbol,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,"             \
	"local_ins_lat,local_p_stage_cyc"

static void add_if(struct key_list *list, bool is_wanted, const char *names)
{
	struct key_list more = key_list_of(is_wanted ? names : "");
	key_list_add_all(list, &more);
}

static bool has_only_default_keys(const struct report_request *request)
{
	return !request->sort.is_given && !request->fields.replaces_default;
}

static bool has_durations(const struct profile *profile)
{
	for (uint32_t i = 0; profile && i < profile->event_count; i++)
		if (profile->events[i].has_durations)
			return true;
	return false;
}

static bool has_branches(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->event_count; i++)
		if (profile->events[i].has_branches)
			return true;
	return false;
}

// `profile` is NULL until it is loaded.
static const char *default_keys(const struct report_request *request, const struct profile *profile)
{
	if (request->sort.is_given ? request->sort.replaces_default
				   : request->fields.replaces_default)
		return "";
	if (request->is_of_memory)
		return DEFAULT_MEMORY_KEYS;
	if (request->has_branch_history)
		return DEFAULT_HISTORY_KEYS;
	if (profile ? profile->needs & NEEDS_BRANCHES : request->branches == BRANCHES_ALWAYS)
		return DEFAULT_BRANCH_KEYS;
	if (profile && profile_has(profile, DIMENSION(STATE)))
		return DEFAULT_WALL_KEYS;
	bool has_traces = profile && profile_has(profile, DIMENSION(TRACE));
	return has_traces && !request->sort.is_given && !has_durations(profile) ? "trace"
										: DEFAULT_KEYS;
}

static bool asks_for_parallelism(const struct report_request *request)
{
	struct dimension_list sorted = key_list_dimensions(&request->sort.keys);
	return request->needs.levels || dimension_list_has(&sorted, DIMENSION(PARALLELISM));
}

static void add_shares(struct key_list *columns, const struct report_request *request,
		       bool children)
{
	bool has_latency = request->prefers_latency || asks_for_parallelism(request);
	add_if(columns, children && request->prefers_latency, "latency_children");
	add_if(columns, children, "overhead_children");
	add_if(columns, children && has_latency, "latency_children");
	add_if(columns, request->prefers_latency, "latency");
	add_if(columns, true, "overhead");
	add_if(columns, has_latency, "latency");
}

// Given fields, the rows go by the sort keys and then by the fields, and no column comes unasked.
static void choose_keys(const struct report_request *request, const struct profile *profile,
			struct report_options *options)
{
	const struct key_choice *fields = &request->fields;
	const struct sort_key *symbol = sort_key_named("symbol");
	struct key_list sort = key_list_of(default_keys(request, profile));
	if (request->fields_are_raw && has_only_default_keys(request) && profile &&
	    profile_has(profile, DIMENSION(FIELDS)) && profile_has_only_tracepoints(profile))
		sort = (struct key_list){ { field_key_named(ALL_FIELDS, true, NULL) }, 1 };
	key_list_add_all(&sort, &request->sort.keys);
	add_if(&sort, request->adds_parent, "parent");
	add_if(&sort, options->outline.symbol && !key_list_has(&sort, symbol), "function");

	bool has_usual_columns = !fields->replaces_default;
	struct key_list *columns = &options->columns;
	columns->count = 0;
	if (has_usual_columns)
		add_shares(columns, request, options->query.children);
	add_if(columns, has_usual_columns && request->adds_levels, "overhead_sys,overhead_us");
	add_if(columns, has_usual_columns && request->adds_samples, "sample");
	add_if(columns, has_usual_columns && request->adds_period, "period");
	add_if(columns, has_usual_columns && has_durations(profile), "count,mean,max");
	key_list_add_all(columns, &fields->keys);
	for (unsigned i = 0; i < sort.count && options->outline.is_nested; i++)
		if (sort_key_is_measure(sort.keys[i]))
			key_list_add(columns, sort.keys[i]);
	key_list_add_all(columns, &sort);

	options->has_branch_columns = has_only_default_keys(request) && !options->outline.is_nested;

	options->query.keys.count = 0;
	add_if(&options->query.keys, request->prefers_latency && options->query.children,
	       "latency_children");
	add_if(&options->query.keys, request->prefers_latency, "latency");
	key_list_add_all(&options->query.keys, &sort);
	options->query.ordered_by_keys_alone =
		!has_usual_columns || sort_key_is_measure(options->query.keys.keys[0]);
	key_list_add_all(&options->query.keys, &fields->keys);
	options->graph.omits_own_name = !fields->is_given && request->sort.is_given &&
					sort.keys[0] == symbol &&
					options->graph.tree.key == CALL_BY_FUNCTION;
}

static struct view_needs needs_of(const struct report_request *request,
				  const struct report_options *options)
{
	const struct key_list *keys = &options->query.keys;
	bool has_graphs = options->graph.shape != GRAPH_NONE;
	struct view_needs needs = request->needs;
	needs.required |= key_list_needs(keys);
	needs.required_dimensions = key_list_dimensions(keys);
	dimension_list_add(&needs.optional_dimensions, DIMENSION(STATE));
	if (needs.levels)
		dimension_list_add(&needs.required_dimensions, DIMENSION(PARALLELISM));
	if (request->is_of_memory)
		needs.required |= NEEDS_ACCESS_COSTS;
	if (request->has_branch_history)
		needs.required |= NEEDS_BRANCH_HISTORY;
	if (request->wants_branches_in_graphs && has_graphs)
		needs.optional |= NEEDS_BRANCH_HISTORY;
	if (request->counts_branches)
		dimension_list_add(&needs.optional_dimensions, &branch_notes_dimension);
	if (request->branches == BRANCHES_ALWAYS)
		needs.required |= NEEDS_BRANCHES;
	if (needs.required & NEEDS_BRANCHES) // The default keys are then those of branches.
		dimension_list_add(&needs.required_dimensions, DIMENSION(BRANCH_TARGET));
	if (options->outline.only_named || options->outline.symbol_substring)
		needs.required |= NEEDS_SYMBOLS;
	if (has_graphs)
		needs.optional |= NEEDS_SYMBOLS | NEEDS_STACKS;
	if (request->children)
		needs.optional |= NEEDS_STACKS;
	if (request->use == REPORT_IN_BROWSER) { // For its zooms and flips.
		needs.optional |= NEEDS_SYMBOLS | NEEDS_STACKS;
		dimension_list_add_threads(&needs.optional_dimensions);
	}
	if (request->fields_are_raw && has_only_default_keys(request))
		dimension_list_add(&needs.optional_dimensions, DIMENSION(FIELDS));
	else if (request->branches == BRANCHES_IF_DEFAULT && !request->is_of_memory &&
		 has_only_default_keys(request))
		needs.optional |= NEEDS_DEFAULT_KEYS;

	if (key_list_needs_lines(keys) ||
	    (has_graphs && options->graph.tree.key != CALL_BY_FUNCTION))
		needs.detail |= DETAIL_LINES;
	unsigned all = needs.required | needs.optional;
	if ((all & NEEDS_SYMBOLS) && ((all & NEEDS_STACKS) || options->query.self_is_inline))
		needs.detail |= DETAIL_INLINES;
	return needs;
}

// A flag for each function, for g_free().
static bool *find_parents(const struct profile *profile, const regex_t *pattern)
{
	bool *is_parent = g_new(bool, profile->function_count);
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const char *name = profile_function_plain_name(&profile->functions[i]);
		is_parent[i] = name && regexec(pattern, name, 0, NULL, 0) == 0;
	}
	return is_parent;
}

static void fit_to_profile(const struct report_request *request, const struct profile *profile,
			   struct report_options *options)
{
	bool has_stacks = false;
	for (uint32_t i = 0; i < profile->event_count; i++)
		has_stacks |= profile->events[i].has_stacks && !(profile->needs & NEEDS_BRANCHES);
	// A branch is no caller, so it earns no time.
	bool is_history = profile->needs & NEEDS_BRANCH_HISTORY && has_branches(profile);
	// All of a thread's time is below its first frames, and they would bury the waits.
	bool is_wall = profile_has(profile, DIMENSION(STATE));
	options->query.children = request->children && has_stacks &&
				  (!(is_wall || is_history) || request->insists_on_children);
	if (!has_stacks)
		options->graph.shape = GRAPH_NONE;
	if (!request->has_graph_order)
		options->graph.tree.order = options->query.children ? ORDER_CALLER : ORDER_CALLEE;
	choose_keys(request, profile, options);
}

// The same profile, with the totals of what the options leave in view.
static const struct profile *with_relative_totals(struct loader *loader,
						  const struct report *report)
{
	const struct profile *whole = report->profile;
	struct profile *shown = loader_keep(loader, g_memdup2(whole, sizeof(*whole)), g_free);
	shown->events = loader_keep(
		loader, g_memdup2(whole->events, whole->event_count * sizeof(*whole->events)),
		g_free);
	outline_retotal(shown->events, whole, &report->options.query, &report->options.outline);
	return shown;
}

// As far as they can be known without the profile.
static struct report_options first_options(const struct report_request *request)
{
	struct report_options options = request->options;
	if (request->use == REPORT_AS_DATA)
		options.graph.shape = GRAPH_NONE;
	choose_keys(request, NULL, &options);
	return options;
}

struct view_needs report_needs(const struct report_request *request)
{
	const struct report_options options = first_options(request);
	return needs_of(request, &options);
}

bool *report_fit(const struct report_request *request, struct report *report)
{
	struct report_options *options = &report->options;
	*options = first_options(request);
	bool *is_parent = key_list_has(&options->query.keys, sort_key_named("parent"))
				  ? find_parents(report->profile, request->parents)
				  : NULL;
	options->query.settings.is_parent = is_parent;
	fit_to_profile(request, report->profile, options);
	return is_parent;
}

static struct error *check_branches(const struct report_request *request,
				    const struct profile *profile)
{
	if (request->has_branch_history && !has_branches(profile))
		return error_format(
			"there are no branches to tell a history by; record with `perf record -b`");
	return NULL;
}

struct error *report_load(struct loader *loader, const struct report_request *request,
			  struct report *ret)
{
	const struct view_needs needs = report_needs(request);
	struct error *err = load_profile(loader, NULL, &needs, &ret->profile);
	err = err ?: field_keys_check(&request->sort.keys, ret->profile);
	err = err ?: field_keys_check(&request->fields.keys, ret->profile);
	err = err ?: check_branches(request, ret->profile);
	if (err)
		return err;
	loader_keep(loader, report_fit(request, ret), g_free);
	ret->options.time_slices = filter_text(loader->request->filter, FILTER_TIME);
	if (loader->request->shares_are_relative && request->use != REPORT_IN_BROWSER)
		ret->profile = with_relative_totals(loader, ret);
	return NULL;
}

static void hoist_column(struct report_options *options, const char *name, const char *value,
			 struct buffer *preface)
{
	struct key_list rest = { 0 };
	bool has_other_key = false;
	for (unsigned i = 0; i < options->columns.count; i++) {
		const struct sort_key *key = options->columns.keys[i];
		if (strcmp(key->name, name) == 0)
			continue;
		key_list_add(&rest, key);
		has_other_key |= !sort_key_is_measure(key);
	}
	if (!value || !has_other_key || rest.count == options->columns.count)
		return;
	options->columns = rest;
	buffer_printf(preface, "# %s: ", name);
	text_append_printable(preface, value);
	buffer_append_string(preface, "\n");
}

void report_hoist_columns(struct report *report, const struct filter *filter,
			  struct buffer *preface)
{
	struct report_options *options = &report->options;
	if (options->outline.is_nested || options->has_own_columns)
		return;
	hoist_column(options, "comm", filter_only_name(filter, FILTER_COMM), preface);
	// The callers of a file or function are elsewhere.
	if (options->query.children)
		return;
	hoist_column(options, "dso", filter_only_name(filter, FILTER_DSO), preface);
	if (!options->query.self_is_inline)
		hoist_column(options, "symbol", filter_only_name(filter, FILTER_SYMBOL), preface);
}
