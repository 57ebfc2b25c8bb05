#include "merge/settle.h"

#include "base/advice.h"
#include "dimension/observation.h"
#include "merge/parallelism_pass.h"

static bool counts_parallel_threads(const struct aggregate_options *options)
{
	return dimension_list_has(&options->dimensions, DIMENSION(PARALLELISM));
}

static void settle_default_keys(const struct event_list *events, struct aggregate_options *options)
{
	bool all_trace = true, all_branch = true;
	for (size_t i = 0; i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		if (event_is_dummy(event))
			continue;
		all_trace &= event->attr.type == PERF_TYPE_TRACEPOINT;
		all_branch &= event_has(event, PERF_SAMPLE_BRANCH_STACK) &&
			      !event_has_stack_copies(event) && !event_has_call_branches(event);
	}
	if (all_trace && !all_branch)
		dimension_list_add(&options->dimensions, DIMENSION(TRACE));
	if (all_branch && !all_trace && !counts_parallel_threads(options)) {
		options->needs |= NEEDS_BRANCHES;
		dimension_list_add(&options->dimensions, DIMENSION(BRANCH_TARGET));
	}
}

static void settle_needs(const struct recording *recording, struct aggregate_options *options)
{
	if (options->needs & NEEDS_DEFAULT_KEYS && !options->off_cpu && !options->span.enter &&
	    !(options->needs & NEEDS_OF_WALL_TIME))
		settle_default_keys(&recording->events, options);
	options->needs &= ~(unsigned)NEEDS_DEFAULT_KEYS;
	FOR_EACH_DIMENSION (row, &options->dimensions)
		options->needs |= row->needs;
	// A hidden frame's time goes to its caller.
	if (filter_drops_frames(options->selection.filter))
		options->needs |= NEEDS_STACKS | NEEDS_SYMBOLS;
}

// Each of these says what a sample weighs, so one leaves no room for another.
static struct error *check_weights(const struct aggregate_options *options)
{
	const char *asked[] = {
		options->needs & NEEDS_OF_WALL_TIME ? "wall-clock time" : NULL,
		options->off_cpu ? setting_name(SETTING_OFF_CPU) : NULL,
		options->span.enter ? setting_name(SETTING_SPAN) : NULL,
		options->selection.weight ? setting_name(SETTING_WEIGHT) : NULL,
		options->needs & NEEDS_ACCESS_COSTS ? setting_name(SETTING_MEMORY) : NULL,
		options->needs & NEEDS_BRANCHES ? "a report of branches" : NULL,
		counts_parallel_threads(options) ? "latency or parallelism" : NULL,
	};
	const char *first = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(asked); i++) {
		if (first && asked[i])
			return error_usage("%s cannot be used with %s", first, asked[i]);
		first = first ?: asked[i];
	}
	return NULL;
}

static struct error *check_accesses(const struct recording *recording)
{
	if (dimension_is_in_any(dimension_named("data_src"), &recording->events))
		return NULL;
	return error_format("%s needs the addresses and sources of data, which %s lacks; record "
			    "with `perf mem record` or `perf record -d`",
			    setting_name(SETTING_MEMORY), recording->name);
}

// The filter sees the finished entries, as only they have their states and the code that waited.
static void filter_entries(struct aggregate_options *options)
{
	const struct filter *filter = options->selection.filter;
	if (filter_has(filter, FILTER_PID) || filter_has(filter, FILTER_TID))
		dimension_list_add_threads(&options->dimensions);
	if (filter_has(filter, FILTER_CPU))
		dimension_list_add(&options->dimensions, DIMENSION(CPU));
	if (filter_has(filter, FILTER_FOCUS) || filter_has(filter, FILTER_IGNORE))
		options->needs |= NEEDS_STACKS;
	options->needs |= NEEDS_SYMBOLS;
	options->selection.admits_all = true;
	// The same goes for the limit, or it would count the scheduler's frames.
	options->wall_max_stack = options->selection.unwind.max_stack;
	options->selection.unwind.max_stack = DEFAULT_MAX_STACK;
}

static struct error *settle_sleeps(const struct recording *recording,
				   struct aggregate_options *options)
{
	struct error *err = off_cpu_events_find(recording, &options->wall_events);
	if (err)
		return err;
	if (options->wall_events.switches) {
		options->needs |= NEEDS_STACKS; // To find the code that waited.
		filter_entries(options);
	}
	options->selection.timed_event = options->wall_events.shown;
	options->selection.timed_event_name = OFF_CPU_EVENT_NAME;
	return NULL;
}

static struct error *settle_spans(const struct recording *recording,
				  struct aggregate_options *options, struct arena *arena)
{
	struct error *err = span_events_find(recording, options->span, &options->span_events);
	if (err)
		return err;
	g_autofree char *name = span_events_name(&options->span_events);
	options->selection.timed_event = options->span_events.enter.event;
	options->selection.timed_event_name = arena_strdup(arena, name);
	return NULL;
}

static struct error *settle_wall_time(const struct recording *recording,
				      struct aggregate_options *options)
{
	const struct filter *filter = options->selection.filter;
	if (filter_has(filter, FILTER_CPU) ||
	    dimension_list_has(&options->dimensions, DIMENSION(CPU)))
		return error_usage(
			"wall-clock time cannot be split or filtered by CPU, as a thread "
			"that waits has none");
	if (filter_where(filter))
		return error_usage(
			"%s cannot be used with wall-clock time, which is made of several "
			"events",
			setting_name(SETTING_WHERE));
	struct error *err = wall_events_find(recording, &options->wall_events);
	if (err)
		return err;
	options->needs |= NEEDS_STATES | NEEDS_STACKS;
	dimension_list_add(&options->dimensions, DIMENSION(STATE));
	filter_entries(options);
	options->selection.timed_event = options->wall_events.shown;
	options->selection.timed_event_name =
		options->needs & NEEDS_WAKER_STACKS ? WAKERS_EVENT_NAME : WALL_EVENT_NAME;
	return NULL;
}

struct error *aggregate_options_settle(struct aggregate_options *options,
				       const struct recording *recording, struct arena *arena)
{
	settle_needs(recording, options);
	options->selection.admits_unnamed_threads = true;
	options->selection.follows_branches = options->needs & NEEDS_BRANCH_HISTORY &&
					      options->needs & NEEDS_STACKS &&
					      !(options->needs & NEEDS_BRANCHES);
	struct error *err = check_weights(options);
	if (err)
		return err;
	if (options->needs & NEEDS_OF_WALL_TIME)
		return settle_wall_time(recording, options);
	if (counts_parallel_threads(options))
		return parallelism_pass_run(recording, arena, &options->parallelism);
	if (options->off_cpu)
		return settle_sleeps(recording, options);
	if (options->span.enter)
		return settle_spans(recording, options, arena);
	return options->needs & NEEDS_ACCESS_COSTS ? check_accesses(recording) : NULL;
}

const struct observation_kind *observation_kind_for(const struct aggregate_options *options)
{
	if (options->wall_events.switches)
		return &observed_wall_time;
	if (counts_parallel_threads(options))
		return &observed_parallel_samples;
	if (options->span.enter)
		return &observed_spans;
	if (options->needs & NEEDS_ACCESS_COSTS)
		return &observed_accesses;
	return options->needs & NEEDS_BRANCHES ? &observed_branches : &observed_samples;
}
