#include "workers/selector.h"

#include "base/advice.h"
#include "base/pages.h"
#include "dimension/observation.h"
#include "ingest/header/features.h"
#include "unwind/branch_history.h"
#include "workers/call_stitches.h"
#include "workers/field_selection.h"
#include "workers/preview.h"
#include "workers/stitch_pass.h"

// Added to what the filter has said of a thread name or a site, which is 0 until it is asked.
#define JUDGED ((filter_keys)0x8000)

struct selector {
	const struct selection *selection;
	struct unwinder *unwinder;
	VECTOR(filter_keys) of_names, of_leaves, of_frames; // By thread name index, and by site id.
	struct weighed weighed;
	struct branch_history history;
};

struct selection {
	const struct recording *recording;
	const struct filter *filter;
	struct symcache *cache;
	struct unwind_options unwind;
	struct stitches *stitches;
	struct call_stitches *call_stitches;
	filter_keys *event_objections; // With those to the input.
	bool admits_unnamed_threads, skips_leaves;
	struct range_set times;
	struct event_switch *event_switch; // NULL if none is asked for.
	struct range_set socket_cpus;
	uint32_t address_range;
	bool tests_socket, tests_addresses, follows_branches;
	struct field_selection *fields; // NULL if none is asked for.
	bool tests_time, tests_origin, tests_leaf, tests_stack;
	struct selector **selectors; // Each is made and used by its worker alone.
};

static void select_events(struct selection *selection, const struct selection_options *options)
{
	const struct event *timed = options->timed_event;
	const struct recording *recording = selection->recording;
	filter_keys to_input =
		objections_to_input(selection->filter, recording->hostname, recording->name);
	bool admits_any = false;
	g_autoptr(GString) names = g_string_new(NULL);
	selection->event_objections = g_new(filter_keys, recording->events.all.count);
	for (size_t i = 0; i < recording->events.all.count; i++) {
		const struct event *event = &recording->events.all.items[i];
		selection->event_objections[i] = FILTER_BIT(FILTER_EVENT);
		if (timed && event != timed)
			continue;
		const char *name = timed ? options->timed_event_name : event->name;
		filter_keys to_event = objections_to_event(selection->filter, name);
		selection->event_objections[i] = to_input | to_event;
		admits_any |= !to_event;
		g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
	}
	if (!admits_any)
		warnings_add(recording->run->warnings, WARNING_NOTICE,
			     "%s names no event of %s, which has %s", setting_name(SETTING_EVENTS),
			     recording->name, names->str);
}

// Without it every sample would be rejected, and the user left to wonder why.
static struct error *require_dimension(const struct selection *selection, enum filter_key key)
{
	const struct dimension *row = dimension_tested_by(selection->filter, key);
	const struct event_list *events = &selection->recording->events;
	for (size_t i = 0; row && i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		if (!selection->event_objections[i] && !event_is_dummy(event) &&
		    !dimension_is_recorded(row, event))
			return error_format("%s cannot be used: %s was recorded without it; add %s "
					    "to `perf record`",
					    filter_key_name(key), selection->recording->name,
					    row->record_flag);
	}
	return NULL;
}

static struct error *select_times(struct selection *selection)
{
	const GArray *typed = filter_times(selection->filter);
	if (!typed)
		return NULL;
	struct time_range span = { 0 };
	struct error *err = time_ranges_have_shares(typed)
				    ? preview_time_span(selection->recording, &span)
				    : NULL;
	selection->times = time_ranges_resolve(typed, span);
	return err;
}

static void admit_all(struct selection *selection)
{
	selection->tests_origin = selection->tests_leaf = selection->tests_stack = false;
	for (size_t i = 0; i < selection->recording->events.all.count; i++)
		selection->event_objections[i] = 0;
}

static struct error *select_socket(struct selection *selection, uint32_t socket)
{
	const struct recording *recording = selection->recording;
	uint32_t cpus;
	const unaligned_u32 *places = feature_cpu_places(recording, &cpus);
	if (!places)
		return error_format("%s cannot be used: %s does not say where its CPUs are",
				    setting_name(SETTING_SOCKET), recording->name);
	if (!dimension_is_in_any(DIMENSION(CPU), &recording->events))
		return error_format(
			"%s cannot be used: %s was recorded without it; add %s to `perf record`",
			setting_name(SETTING_SOCKET), recording->name, DIMENSION(CPU)->record_flag);
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		if (places[2 * cpu + 1] == socket)
			range_set_add(&selection->socket_cpus, cpu, cpu);
	range_set_seal(&selection->socket_cpus);
	return NULL;
}

static struct error *use_recording_filter(struct selection *selection,
					  const struct selection_options *options)
{
	const struct recording_filter *filter = &options->recording_filter;
	bool has_switch = switch_is_wanted(&filter->switches);
	selection->address_range = MAX(filter->address_range, 1);
	selection->tests_addresses = filter_lists_address(selection->filter, 0, UINT64_MAX);
	selection->tests_socket = filter->has_socket;
	if (!has_switch && !filter->has_socket)
		return NULL;
	if (options->timed_event)
		return error_usage("%s cannot be used with time that is made of several events",
				   setting_name(!has_switch	      ? SETTING_SOCKET
						: filter->switches.on ? SETTING_SWITCH_ON
								      : SETTING_SWITCH_OFF));
	selection->tests_origin = true;
	struct error *err = filter->has_socket ? select_socket(selection, filter->socket) : NULL;
	if (!err && has_switch)
		err = event_switch_create(selection->recording, &filter->switches,
					  &selection->event_switch);
	return err;
}

static bool unwinds_every_sample(const struct selection *selection)
{
	for (size_t i = 0; i < selection->recording->events.all.count; i++)
		if (selection->event_objections[i])
			return false;
	return !selection->tests_origin && !selection->tests_leaf && !selection->fields;
}

struct error *selection_create(const struct recording *recording, struct symcache *cache,
			       const struct selection_options *options, struct selection **ret)
{
	const struct filter *filter = options->filter;
	SCOPED(selection_destroy) struct selection *selection = g_new(struct selection, 1);
	*selection = (struct selection){
		.recording = recording,
		.filter = filter,
		.cache = cache,
		.unwind = options->unwind,
		.admits_unnamed_threads = options->admits_unnamed_threads,
		.follows_branches = options->follows_branches,
		.skips_leaves = options->skips_leaves,
		.tests_time = filter_has(filter, FILTER_TIME),
		.tests_origin = filter_has(filter, FILTER_TIME) || filter_has(filter, FILTER_CPU) ||
				filter_has(filter, FILTER_PID) || filter_has(filter, FILTER_TID) ||
				filter_has(filter, FILTER_COMM),
		.tests_leaf = filter_has(filter, FILTER_DSO) || filter_has(filter, FILTER_SYMBOL),
		.tests_stack =
			filter_has(filter, FILTER_FOCUS) || filter_has(filter, FILTER_IGNORE),
		.selectors = g_new0(struct selector *, pool_size(recording->run->pool)),
	};
	select_events(selection, options);
	struct error *err = NULL;
	for (enum filter_key key = 0; !err && key < FILTER_KEY_COUNT; key++)
		err = require_dimension(selection, key);
	if (!err)
		err = select_times(selection) ?: use_recording_filter(selection, options);
	if (!err)
		err = field_selection_create(recording, filter, options->weight,
					     options->timed_event, &selection->fields);
	if (!err && options->stitches)
		err = stitch_pass_run(recording, cache, &selection->stitches);
	if (!err && options->stitches_calls)
		err = call_stitches_create(recording, &selection->call_stitches);
	if (options->admits_all)
		admit_all(selection);
	selection->unwind.stitches = selection->stitches;
	selection->unwind.gets_every_sample = unwinds_every_sample(selection);
	if (!err)
		*ret = TAKE(selection);
	return err;
}

static void selector_destroy(struct selector *selector)
{
	unwinder_destroy(selector->unwinder);
	branch_history_deinit(&selector->history);
	g_free(selector->of_names.items);
	g_free(selector->of_leaves.items);
	g_free(selector->of_frames.items);
	g_free(selector);
}

void selection_destroy(struct selection *selection)
{
	for (unsigned worker = 0; worker < pool_size(selection->recording->run->pool); worker++)
		g_clear_pointer(&selection->selectors[worker], selector_destroy);
	g_free(selection->selectors);
	g_clear_pointer(&selection->stitches, stitches_destroy);
	g_clear_pointer(&selection->call_stitches, call_stitches_destroy);
	g_clear_pointer(&selection->fields, field_selection_destroy);
	g_free(selection->event_objections);
	range_set_deinit(&selection->times);
	range_set_deinit(&selection->socket_cpus);
	g_clear_pointer(&selection->event_switch, event_switch_destroy);
	g_free(selection);
}

const char *selection_weight(const struct selection *selection, const struct event *event)
{
	return selection->fields ? field_selection_weight(selection->fields, event) : NULL;
}

const struct range_set *selection_times(const struct selection *selection)
{
	return selection->tests_time ? &selection->times : NULL;
}

struct selector *selector_create(struct selection *selection, unsigned worker)
{
	if (!selection->selectors[worker]) {
		struct selector *selector = pages_alloc_zeroed(sizeof(*selector));
		selector->selection = selection;
		selector->unwinder =
			unwinder_create(selection->recording, selection->cache, &selection->unwind);
		selection->selectors[worker] = selector;
	}
	return selection->selectors[worker];
}

struct unwind_counts selection_counts(const struct selection *selection)
{
	struct unwind_counts sum = { 0 };
	for (unsigned worker = 0; worker < pool_size(selection->recording->run->pool); worker++)
		if (selection->selectors[worker])
			unwinder_add_counts(selection->selectors[worker]->unwinder, &sum);
	return sum;
}

struct unwinder *selector_unwinder(struct selector *selector)
{
	return selector->unwinder;
}

static filter_keys judge_origin(struct selector *selector, const struct chunk_item *item,
				const struct origin *origin)
{
	const struct selection *selection = selector->selection;
	const struct thread_name *name = item->task->name;
	if (selection->event_switch &&
	    !event_switch_admits(selection->event_switch, item, origin->time))
		return FILTER_BIT(FILTER_TIME);
	if (selection->tests_time && !range_set_holds(&selection->times, origin->time))
		return FILTER_BIT(FILTER_TIME);
	filter_keys *known = VECTOR_REACH(&selector->of_names, name->index);
	if (!*known) {
		bool is_judged_later = name->is_placeholder && selection->admits_unnamed_threads;
		*known = JUDGED |
			 (is_judged_later ? 0 : objections_to_comm(selection->filter, name->text));
	}
	// Samples of other sockets stay in the totals, as those of other threads do.
	bool is_elsewhere =
		selection->tests_socket && !range_set_holds(&selection->socket_cpus, origin->cpu);
	return (*known ^ JUDGED) | (is_elsewhere ? FILTER_BIT(FILTER_TID) : 0) |
	       objections_to_ids(selection->filter, origin->pid, origin->tid, origin->cpu);
}

static filter_keys judge_leaf(struct selector *selector, const struct site *leaf)
{
	const struct selection *selection = selector->selection;
	filter_keys *known = VECTOR_REACH(&selector->of_leaves, leaf->id);
	if (*known)
		return *known ^ JUDGED;
	struct source_frame real = { 0 };
	// A binary that is turned down anyway is not read.
	if (filter_has(selection->filter, FILTER_SYMBOL) &&
	    filter_admits_module(selection->filter, leaf->module)) {
		const struct site_names *names = symcache_names(selection->cache, leaf);
		real = names->frames[names->frame_count - 1];
	}
	*known = JUDGED |
		 objections_to_leaf(selection->filter, leaf->module, real.name, real.declaration);
	return *known ^ JUDGED;
}

// Whether the filter lists the sampled address, or that of its function.
static bool is_at_listed_address(const struct selection *selection,
				 const struct selected_sample *selected)
{
	uint64_t ip = selected->sample.ip;
	const struct site_names *names = symcache_names(selection->cache, selected->leaf);
	uint64_t start = ip - (selected->leaf->offset - names->symbol_offset);
	return filter_lists_address(selection->filter, ip - MIN(ip, selection->address_range - 1),
				    ip) ||
	       (site_names_symbol(names) && filter_lists_address(selection->filter, start, start));
}

static filter_keys match_frames(struct selector *selector, const struct site *site)
{
	const struct selection *selection = selector->selection;
	filter_keys *known = VECTOR_REACH(&selector->of_frames, site->id);
	if (*known)
		return *known;
	*known = JUDGED;
	const struct site_names *names = symcache_names(selection->cache, site);
	for (uint32_t i = 0; i < names->frame_count; i++)
		*known |= matches_of_frame(selection->filter, names->frames[i].name);
	return *known;
}

static filter_keys judge_stack(struct selector *selector, const struct selected_sample *selected)
{
	filter_keys matches = match_frames(selector, selected->leaf);
	for (uint32_t i = 0; i < selected->stack.depth; i++)
		matches |= match_frames(selector, selected->stack.sites[i]);
	return objections_to_stack(selector->selection->filter, matches);
}

bool selector_admits_event(const struct selector *selector, const struct event *event)
{
	return !selector->selection->event_objections[event->index];
}

bool selector_tests_stacks(const struct selector *selector)
{
	return selector->selection->tests_stack;
}

bool selector_goes_by_code(const struct selector *selector, bool wants_stack)
{
	const struct selection *selection = selector->selection;
	return !selection->tests_origin && !selection->tests_addresses && !selection->fields &&
	       !selection->follows_branches && (wants_stack || !selection->tests_stack);
}

enum verdict selector_judge(struct selector *selector, const struct chunk_item *item,
			    bool wants_stack, struct selected_sample *ret)
{
	const struct selection *selection = selector->selection;
	const struct sample *sample = &ret->sample;
	filter_keys objections = selection->event_objections[item->event->index];
	if (!objections && selection->fields &&
	    !field_selection_accept(selection->fields, &selector->weighed, item, &ret->sample))
		objections = FILTER_BIT(FILTER_WHERE);
	if (!objections && selection->tests_origin)
		objections = judge_origin(selector, item, &sample->origin);
	if (objections)
		return verdict_of(objections);
	if (selection->tests_leaf) {
		ret->leaf = unwinder_leaf(selector->unwinder, item, sample, &ret->leaf_id);
		objections = judge_leaf(selector, ret->leaf);
		if (objections &&
		    !(selection->tests_addresses && objections == FILTER_BIT(FILTER_SYMBOL) &&
		      is_at_listed_address(selection, ret)))
			return verdict_of(objections);
	}
	if (G_UNLIKELY(selection->call_stitches))
		call_stitches_apply(selection->call_stitches, item, &ret->sample);
	// The stack comes first, so that the leaf's cache miss overlaps with those of its copy.
	if (wants_stack || selection->tests_stack)
		ret->stack = unwinder_stack(selector->unwinder, item, sample);
	if (!selection->tests_leaf && (!selection->skips_leaves || selection->tests_stack))
		ret->leaf = unwinder_leaf(selector->unwinder, item, sample, &ret->leaf_id);
	if (selection->tests_stack && (objections = judge_stack(selector, ret)))
		return verdict_of(objections);
	if (!wants_stack)
		ret->stack = (struct stack){ .end = STACK_RECORDED };
	else if (G_UNLIKELY(selection->follows_branches) && event_has_last_branches(item->layout))
		ret->stack = branch_history_of(&selector->history, selector->unwinder, item, sample,
					       &ret->stack);
	return VERDICT_ADMITTED;
}
