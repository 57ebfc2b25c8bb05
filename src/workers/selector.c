#include "workers/selector.h"

#include "base/advice.h"
#include "base/pages.h"
#include "ingest/header/tracepoints.h"
#include "workers/preview.h"
#include "workers/stitch_pass.h"

// What the filter makes of a thread name or a site. 0 until it has been asked.
enum judgement {
	JUDGED = 1 << 0,
	ADMITTED = 1 << 1,
	IN_FOCUS = 1 << 2,
	IGNORED = 1 << 3,
};

struct selector {
	const struct selection *selection;
	struct unwinder *unwinder;
	struct tracepoint_formatter *tracepoints;
	const struct task_view *traced_task;		// During selector_trace().
	VECTOR(uint8_t) of_names, of_leaves, of_frames; // By thread name index, and by site id.
};

struct selection {
	const struct recording *recording;
	const struct filter *filter;
	struct symcache *cache;
	struct unwind_options unwind;
	struct stitches *stitches;
	bool *admits_event;
	bool admits_unnamed_threads;
	struct range_set times;
	bool tests_time, tests_origin, tests_leaf, tests_stack;
	struct selector **selectors; // Each is made and used by its worker alone.
};

static void select_events(struct selection *selection, const struct event *off_cpu_event)
{
	const struct recording *recording = selection->recording;
	bool admits_input =
		filter_admits_input(selection->filter, recording->hostname, recording->name);
	bool admits_any = false;
	g_autoptr(GString) names = g_string_new(NULL);
	selection->admits_event = g_new0(bool, recording->events.all.count);
	for (size_t i = 0; i < recording->events.all.count; i++) {
		const struct event *event = &recording->events.all.items[i];
		if (off_cpu_event && event != off_cpu_event)
			continue;
		const char *name = off_cpu_event ? OFF_CPU_EVENT_NAME : event->name;
		bool is_named = filter_admits_event(selection->filter, name);
		selection->admits_event[i] = admits_input && is_named;
		admits_any |= is_named;
		g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
	}
	if (!admits_any)
		warnings_add(recording->run->warnings, WARNING_NOTICE,
			     "%s names no event of %s, which has %s", setting_name(SETTING_EVENTS),
			     recording->name, names->str);
}

// Without the field every sample would be rejected, and the user left to wonder why.
static struct error *require_field(const struct selection *selection, enum filter_key key,
				   uint64_t field, const char *record_flag)
{
	const struct event_list *events = &selection->recording->events;
	for (size_t i = 0; filter_has(selection->filter, key) && i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		if (selection->admits_event[i] && !event_is_dummy(event) &&
		    !event_has(event, field))
			return error_format("%s cannot be used: %s was recorded without it; add %s "
					    "to `perf record`",
					    filter_key_name(key), selection->recording->name,
					    record_flag);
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
		.tests_time = filter_has(filter, FILTER_TIME),
		.tests_origin = filter_has(filter, FILTER_TIME) || filter_has(filter, FILTER_CPU) ||
				filter_has(filter, FILTER_PID) || filter_has(filter, FILTER_TID) ||
				filter_has(filter, FILTER_COMM),
		.tests_leaf = filter_has(filter, FILTER_DSO) || filter_has(filter, FILTER_SYMBOL),
		.tests_stack =
			filter_has(filter, FILTER_FOCUS) || filter_has(filter, FILTER_IGNORE),
		.selectors = g_new0(struct selector *, pool_size(recording->run->pool)),
	};
	select_events(selection, options->off_cpu_event);
	struct error *err = require_field(selection, FILTER_CPU, PERF_SAMPLE_CPU, "--sample-cpu");
	if (!err)
		err = require_field(selection, FILTER_TIME, PERF_SAMPLE_TIME, "-T");
	if (!err)
		err = select_times(selection);
	if (!err && options->stitches)
		err = stitch_pass_run(recording, cache, &selection->stitches);
	selection->unwind.stitches = selection->stitches;
	if (!err)
		*ret = TAKE(selection);
	return err;
}

static void selector_destroy(struct selector *selector)
{
	unwinder_destroy(selector->unwinder);
	tracepoint_formatter_destroy(selector->tracepoints);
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
	g_free(selection->admits_event);
	range_set_deinit(&selection->times);
	g_free(selection);
}

static const char *name_kernel_function(void *context, uint64_t address, uint64_t *start)
{
	struct selector *selector = context;
	const struct site *site = unwinder_site(selector->unwinder, selector->traced_task,
						PERF_RECORD_MISC_KERNEL, address);
	const struct site_names *names = symcache_names(selector->selection->cache, site);
	*start = address - (site->offset - names->symbol_offset);
	return names->frames[names->frame_count - 1].name;
}

const char *selector_trace(struct selector *selector, const struct chunk_item *item,
			   const struct sample *sample)
{
	selector->traced_task = item->task;
	return tracepoint_format(selector->tracepoints, item->event, sample);
}

struct selector *selector_create(struct selection *selection, unsigned worker)
{
	if (!selection->selectors[worker]) {
		struct selector *selector = pages_alloc_zeroed(sizeof(*selector));
		selector->selection = selection;
		selector->unwinder =
			unwinder_create(selection->recording, selection->cache, &selection->unwind);
		selector->tracepoints = tracepoint_formatter_create(selection->recording,
								    name_kernel_function, selector);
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

static bool admits_comm(const struct selection *selection, const struct thread_name *name)
{
	return (name->is_placeholder && selection->admits_unnamed_threads) ||
	       filter_admits_name(selection->filter, FILTER_COMM, name->text);
}

static enum verdict judge_origin(struct selector *selector, const struct origin *origin,
				 const struct thread_name *name)
{
	const struct selection *selection = selector->selection;
	const struct filter *filter = selection->filter;
	if ((selection->tests_time && !range_set_holds(&selection->times, origin->time)) ||
	    !filter_admits_number(filter, FILTER_CPU, origin->cpu))
		return VERDICT_OUTSIDE;
	uint8_t *judgement = VECTOR_REACH(&selector->of_names, name->index);
	if (!*judgement)
		*judgement = JUDGED | (admits_comm(selection, name) ? ADMITTED : 0);
	bool is_admitted = *judgement & ADMITTED &&
			   filter_admits_number(filter, FILTER_PID, origin->pid) &&
			   filter_admits_number(filter, FILTER_TID, origin->tid);
	return is_admitted ? VERDICT_ADMITTED : VERDICT_REJECTED;
}

static bool admits_leaf(struct selector *selector, const struct site *leaf)
{
	const struct selection *selection = selector->selection;
	uint8_t *judgement = VECTOR_REACH(&selector->of_leaves, leaf->id);
	if (*judgement)
		return *judgement & ADMITTED;
	bool is_admitted = filter_admits_module(selection->filter, leaf->module);
	if (is_admitted && filter_has(selection->filter, FILTER_SYMBOL)) {
		const struct site_names *names = symcache_names(selection->cache, leaf);
		is_admitted = filter_admits_name(selection->filter, FILTER_SYMBOL,
						 names->frames[names->frame_count - 1].name);
	}
	*judgement = JUDGED | (is_admitted ? ADMITTED : 0);
	return is_admitted;
}

static unsigned judge_frames(struct selector *selector, const struct site *site)
{
	const struct selection *selection = selector->selection;
	uint8_t *judgement = VECTOR_REACH(&selector->of_frames, site->id);
	if (*judgement)
		return *judgement;
	*judgement = JUDGED;
	const struct site_names *names = symcache_names(selection->cache, site);
	for (uint32_t i = 0; i < names->frame_count; i++) {
		const char *name = names->frames[i].name;
		*judgement |= filter_matches(selection->filter, FILTER_FOCUS, name) ? IN_FOCUS : 0;
		*judgement |= filter_matches(selection->filter, FILTER_IGNORE, name) ? IGNORED : 0;
	}
	return *judgement;
}

static bool admits_stack(struct selector *selector, const struct sifted *sifted)
{
	unsigned found = judge_frames(selector, sifted->leaf);
	for (uint32_t i = 0; i < sifted->stack.depth; i++)
		found |= judge_frames(selector, sifted->stack.sites[i]);
	return !(found & IGNORED) &&
	       (found & IN_FOCUS || !filter_has(selector->selection->filter, FILTER_FOCUS));
}

enum verdict selector_accept(struct selector *selector, const struct chunk_item *item,
			     bool wants_stack, struct sifted *ret)
{
	const struct selection *selection = selector->selection;
	const struct sample *sample = &ret->sample;
	if (!chunk_item_sample(item, &ret->sample))
		return VERDICT_NO_SAMPLE;
	if (!selection->admits_event[item->event->index])
		return VERDICT_OUTSIDE;
	if (selection->tests_origin) {
		enum verdict verdict = judge_origin(selector, &sample->origin, item->task->name);
		if (verdict != VERDICT_ADMITTED)
			return verdict;
	}
	ret->leaf = unwinder_leaf(selector->unwinder, item, sample, &ret->leaf_id);
	if (selection->tests_leaf && !admits_leaf(selector, ret->leaf))
		return VERDICT_REJECTED;
	if (wants_stack || selection->tests_stack)
		ret->stack = unwinder_stack(selector->unwinder, item, sample);
	if (selection->tests_stack && !admits_stack(selector, ret))
		return VERDICT_REJECTED;
	if (!wants_stack)
		ret->stack = (struct stack){ .end = STACK_RECORDED };
	return VERDICT_ADMITTED;
}
