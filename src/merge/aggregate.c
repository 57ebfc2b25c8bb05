#include "merge/aggregate.h"

#include <stdatomic.h>

#include "merge/histogram_merge.h"
#include "merge/settle.h"
#include "merge/symbolize.h"
#include "merge/tally.h"
#include "merge/wall/step_log.h"
#include "profile/narrow.h"
#include "profile/saved_fields.h"
#include "profile/stack_limit.h"
#include "profile/waits/waiting_code.h"

// The sink that makes one profile.
// It is read sooner than the kernel's symbols, which then better load beside other names.
#define SMALL_FILE ((uint64_t)32 << 20)

struct aggregator {
	struct sink sink;
	const struct recording *recording;
	struct symcache *cache;
	struct aggregate_options options;
	struct selection *selection;
	const struct label_plan *labels;
	struct tally_plan plan;
	struct shared_key_cache chain_ends; // Lasts as long as the tallies.
	// While the pipeline runs, each worker makes and uses the one at its index, if it gets
	// work.
	struct tally **tallies;
	size_t tally_count;
	atomic_bool wants_kernel; // The worker that clears it loads the kernel's symbols.
	uint64_t last_time;	  // Of all records.
	struct profile *profile;
};

// They are one long job. After the run, the other workers would have nothing to do meanwhile.
static void load_kernel_early(struct aggregator *aggregator, struct tally *tally)
{
	uint32_t id;
	if (aggregator->wants_kernel && tally_find_kernel_site(tally, &id) &&
	    atomic_exchange(&aggregator->wants_kernel, false))
		symcache_names(aggregator->cache, symcache_site_with_id(aggregator->cache, id));
}

static void consume(struct sink *sink, unsigned worker, const struct chunk *chunk,
		    struct buffer *out)
{
	struct aggregator *aggregator = CONTAINER_OF(sink, struct aggregator, sink);
	if (!aggregator->tallies[worker])
		aggregator->tallies[worker] = tally_create(
			&aggregator->plan, selector_create(aggregator->selection, worker));
	tally_add_chunk(aggregator->tallies[worker], chunk, out);
	load_kernel_early(aggregator, aggregator->tallies[worker]);
	while (aggregator->options.names_early &&
	       tally_name_ahead(aggregator->tallies[worker], aggregator->cache))
		continue;
}

static struct error *join(struct sink *sink, const struct buffer *summary)
{
	const struct aggregator *aggregator = CONTAINER_OF(sink, struct aggregator, sink);
	aggregator->plan.kind->join(&aggregator->plan, summary);
	return NULL;
}

static bool name_ahead(struct sink *sink, unsigned worker)
{
	struct aggregator *aggregator = CONTAINER_OF(sink, struct aggregator, sink);
	return tally_name_ahead(aggregator->tallies[worker], aggregator->cache);
}

static const char *copy_text(struct profile *profile, const char *text)
{
	return text ? arena_strdup(&profile->arena, text) : NULL;
}

static struct profile_event describe_timed_event(struct profile *profile, const struct event *event,
						 const struct aggregate_options *options)
{
	bool is_span = options->span.enter;
	return (struct profile_event){
		.name = copy_text(profile, options->selection.timed_event_name),
		.has_stacks = event_has_stacks(event),
		.is_tracepoint = is_span && event->attr.type == PERF_TYPE_TRACEPOINT,
		.counts_time = true,
		.has_durations = is_span || options->needs & NEEDS_STATES,
		.leader = event->index,
	};
}

static struct profile_event describe_event(struct profile *profile, const struct event *event,
					   const struct aggregate_options *options)
{
	const struct event *timed = options->selection.timed_event;
	if (event == timed)
		return describe_timed_event(profile, event, options);
	bool is_clock = event->attr.type == PERF_TYPE_SOFTWARE &&
			(event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
			 event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
	return (struct profile_event){
		.name = copy_text(profile, event->name),
		.has_stacks = event_has_stacks(event) || (options->selection.follows_branches &&
							  event_has_last_branches(event)),
		.has_branches = event_has(event, PERF_SAMPLE_BRANCH_STACK),
		.is_tracepoint = event->attr.type == PERF_TYPE_TRACEPOINT,
		.is_dummy = event_is_dummy(event) || timed,
		.counts_time = (is_clock || event->is_off_cpu_time) &&
			       !(profile->needs & (NEEDS_BRANCHES | NEEDS_ACCESS_COSTS)),
		.leader = timed ? event->index : event->leader,
		.group_name = timed ? NULL : copy_text(profile, event->group_name),
	};
}

static void take_events(struct aggregator *aggregator, const struct ingest *ingest)
{
	struct profile *profile = aggregator->profile;
	const struct event_list *events = &aggregator->recording->events;
	bool has_losses = aggregator->options.shard == 0; // So that shards add up.
	profile->lost_samples = has_losses ? ingest_counts(ingest)->lost_samples : 0;
	profile->event_count = (uint32_t)events->all.count;
	profile->events = ARENA_NEW(&profile->arena, struct profile_event, profile->event_count);
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const struct event *event = &events->all.items[i];
		profile->events[i] = describe_event(profile, event, &aggregator->options);
		if (!profile->events[i].is_dummy)
			profile->events[i].fields = event_field_list(event, &profile->arena);
		const char *weight = selection_weight(aggregator->selection, event);
		if (weight)
			profile->events[i].name =
				weighed_event_name(event->name, weight, &profile->arena);
		profile->events[i].lost_samples =
			has_losses ? ingest_lost_samples(ingest, event) : 0;
	}
}

void profile_take_thread_names(struct profile *profile, const struct ingest *ingest)
{
	profile->text_count = ingest_thread_name_count(ingest);
	profile->texts = ARENA_NEW(&profile->arena, const char *, profile->text_count);
	for (uint32_t i = 0; i < profile->text_count; i++)
		profile->texts[i] = copy_text(profile, ingest_thread_name(ingest, i));
}

// Puts the workers' label sets end to end, after the plain one.
static void take_label_sets(struct aggregator *aggregator)
{
	struct profile *profile = aggregator->profile;
	size_t count = 0;
	for (size_t i = 0; i < aggregator->tally_count; i++)
		count += label_sets_count(&aggregator->tallies[i]->label_sets);
	label_sets_start(profile, aggregator->recording, count);
	for (size_t i = 0; count && i < aggregator->tally_count; i++) {
		struct entry_table *entries = &aggregator->tallies[i]->histogram.entries;
		for (size_t at = 0; at < entries->items.count; at++)
			if (entries->items.items[at].entry->labels.set)
				entries->items.items[at].entry->labels.set +=
					profile->label_set_count - 1;
		label_sets_append(profile, &aggregator->tallies[i]->label_sets);
	}
}

static void settle_tally(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct aggregator *aggregator = context;
	repeats_settle(aggregator->tallies[index]);
}

// Copies what goes away with the ingest.
static void finish(struct sink *sink, const struct ingest *ingest)
{
	struct aggregator *aggregator = CONTAINER_OF(sink, struct aggregator, sink);
	size_t workers = aggregator->tally_count;
	aggregator->tally_count = 0;
	for (size_t worker = 0; worker < workers; worker++) {
		struct tally *tally = TAKE(aggregator->tallies[worker]);
		if (tally)
			aggregator->tallies[aggregator->tally_count++] = tally;
	}
	pool_for(aggregator->recording->run->pool, aggregator->tally_count, settle_tally,
		 aggregator);
	aggregator->last_time = ingest_last_time(ingest);
	aggregator->plan.command_has_exited = ingest_command_has_exited(ingest);
	take_events(aggregator, ingest);
	profile_take_thread_names(aggregator->profile, ingest);
	take_label_sets(aggregator);
}

static void merge_tallies(const struct aggregator *aggregator)
{
	const struct run *run = aggregator->recording->run;
	struct profile *profile = aggregator->profile;
	if (aggregator->plan.kind->weigh)
		aggregator->plan.kind->weigh(aggregator->recording, aggregator->last_time,
					     aggregator->tallies, aggregator->tally_count);
	g_autofree struct histogram **histograms =
		g_new(struct histogram *, aggregator->tally_count);
	profile->first_time = UINT64_MAX;
	for (size_t i = 0; i < aggregator->tally_count; i++) {
		struct tally *tally = aggregator->tallies[i];
		histograms[i] = &tally->histogram;
		profile->first_time = MIN(profile->first_time, tally->span.first);
		profile->last_time = MAX(profile->last_time, tally->span.last);
		for (uint32_t event = 0; event < profile->event_count; event++) {
			profile->events[event].samples += tally->totals[event].samples;
			profile->events[event].period += tally->totals[event].period;
			profile->events[event].latency += tally->totals[event].latency;
		}
	}
	profile->first_time = MIN(profile->first_time, profile->last_time);
	histograms_merge(run->pool, histograms, aggregator->tally_count, profile);
	if (aggregator->plan.kind->make_entries)
		aggregator->plan.kind->make_entries(&aggregator->plan, aggregator->last_time,
						    aggregator->tallies, aggregator->tally_count,
						    profile);
	profile_narrow_by_comm(profile, aggregator->options.selection.filter);
}

// With its `recording`, `cache`, `options`, `selection` and `labels` set.
static void aggregator_start(struct aggregator *aggregator)
{
	struct aggregate_options *options = &aggregator->options;
	aggregator->sink = (struct sink){
		.order = options->split_by_cpu ? CHUNKS_BY_CPU : CHUNKS_IN_FILE_ORDER,
		.consume = consume,
		.finish = finish,
	};
	aggregator->plan = (struct tally_plan){
		.recording = aggregator->recording,
		.cache = aggregator->cache,
		.options = options,
		.kind = observation_kind_for(options),
		.labels = aggregator->labels,
		.chain_ends = &aggregator->chain_ends,
	};
	chain_ends_init(&aggregator->chain_ends, aggregator->recording->total_size);
	if (aggregator->plan.kind->join) {
		aggregator->sink.order = CHUNKS_IN_TIME_ORDER;
		aggregator->sink.write = join;
	}
	aggregator->tally_count = pool_size(aggregator->recording->run->pool);
	aggregator->tallies = g_new0(struct tally *, aggregator->tally_count);
	aggregator->profile = g_new0(struct profile, 1);
	aggregator->profile->needs = options->needs;
	aggregator->profile->dimensions = options->dimensions;
	aggregator->profile->columns = aggregator->labels->columns;
	aggregator->profile->moments = options->moments =
		options->needs & NEEDS_MOMENTS ? moment_log_create() : NULL;
	// Weighing by time drops entries, and their files must not be looked for or warned of.
	if (options->needs & NEEDS_SYMBOLS && !options->selection.timed_event) {
		aggregator->sink.work_ahead = name_ahead;
		// A pipe has no size: while it is being recorded, the kernel may still load
		// modules.
		aggregator->wants_kernel = aggregator->recording->total_size > SMALL_FILE;
	}
}

static void drop_tallies(struct aggregator *aggregator)
{
	for (size_t i = 0; i < aggregator->tally_count; i++)
		g_clear_pointer(&aggregator->tallies[i], tally_destroy);
	g_free(aggregator->tallies);
	shared_key_cache_deinit(&aggregator->chain_ends);
}

static void name_waits(struct aggregator *aggregator, struct symcache *map_cache)
{
	struct profile *profile = aggregator->profile;
	struct pool *pool = aggregator->recording->run->pool;
	uint32_t limit = aggregator->options.wall_max_stack;
	uint32_t gap = symcache_site(aggregator->cache, module_gap(), 0, false)->id;
	symbolize(pool, aggregator->cache, map_cache, profile);
	profile_find_waiting_code(pool, profile);
	if (limit == DEFAULT_MAX_STACK)
		return;
	for (size_t i = 0; i < profile->entry_count; i++)
		entry_limit_depth(profile, profile->entries[i], limit, gap);
	profile_find_waiting_code(pool, profile); // In what is left.
}

// Once its sink has finished. It can then be started anew.
static struct profile *aggregator_conclude(struct aggregator *aggregator,
					   struct symcache *map_cache)
{
	const struct run *run = aggregator->recording->run;
	merge_tallies(aggregator);
	drop_tallies(aggregator);
	timings_end_pass(run->timings, "merge");
	if (aggregator->options.wall_events.switches)
		name_waits(aggregator, map_cache);
	else
		symbolize(run->pool, aggregator->cache, map_cache, aggregator->profile);
	if (aggregator->options.step_log)
		profile_drop_rejected(aggregator->profile, aggregator->options.selection.filter);
	timings_end_pass(run->timings, "symbolize");
	return TAKE(aggregator->profile);
}

struct aggregation {
	struct aggregator aggregator;
	struct pipeline *pipeline;
	struct arena arena; // Holds the plan of labels.
	// Added to the unwinders' counts, it takes out those of peeks, whose samples come again.
	struct unwind_counts correction;
};

struct error *aggregation_create(struct recording *recording, struct symcache *cache,
				 const struct aggregate_options *options, struct aggregation **ret)
{
	struct selection *selection;
	struct aggregate_options settled = *options;
	struct arena arena = { 0 };
	struct label_plan *labels = ARENA_NEW(&arena, struct label_plan, 1);
	struct error *err = aggregate_options_settle(&settled, recording, &arena);
	err = err ?: label_plan_make(recording, &settled.dimensions, &arena, labels);
	err = err ?: selection_create(recording, cache, &settled.selection, &selection);
	if (err) {
		arena_deinit(&arena);
		return err;
	}
	if (settled.span.enter)
		settled.span_matcher =
			span_matcher_create(&recording->events, settled.span_events.nesting);
	if (settled.wall_events.switches) {
		settled.step_log = step_log_create();
		settled.wall_times = selection_times(selection);
	}
	*ret = g_new(struct aggregation, 1);
	**ret = (struct aggregation){ .aggregator = { .recording = recording,
						      .cache = cache,
						      .options = settled,
						      .selection = selection,
						      .labels = labels },
				      .arena = arena };
	aggregator_start(&(*ret)->aggregator);
	(*ret)->pipeline = pipeline_create(recording, &(*ret)->aggregator.sink, options->progress);
	if (settled.needs & NEEDS_DATA_MAPPINGS)
		ingest_keep_data_mappings(pipeline_ingest((*ret)->pipeline));
	return NULL;
}

void aggregation_destroy(struct aggregation *aggregation)
{
	pipeline_destroy(aggregation->pipeline);
	drop_tallies(&aggregation->aggregator);
	profile_destroy(aggregation->aggregator.profile);
	g_clear_pointer(&aggregation->aggregator.options.span_matcher, span_matcher_destroy);
	g_clear_pointer(&aggregation->aggregator.options.step_log, step_log_destroy);
	selection_destroy(aggregation->aggregator.selection);
	arena_deinit(&aggregation->arena);
	g_free(aggregation);
}

struct pipeline *aggregation_pipeline(const struct aggregation *aggregation)
{
	return aggregation->pipeline;
}

struct copying {
	const struct aggregator *from;
	struct aggregator *to;
};

static void copy_tally(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct copying *copying = context;
	struct tally *tally = copying->from->tallies[index];
	if (!tally)
		return;
	repeats_settle(tally);
	copying->to->tallies[index] = tally_copy(tally, &copying->to->plan);
}

// The merge takes its tallies apart, which spares the end of a run a copy. So here it gets copies.
struct profile *aggregation_peek(struct aggregation *aggregation, struct symcache *map_cache)
{
	const struct aggregator *original = &aggregation->aggregator;
	SCOPED(warnings_destroy) struct warnings *unheard = warnings_create();
	struct run run = *original->recording->run;
	struct recording recording = *original->recording;
	run.warnings = unheard;
	recording.run = &run;
	struct aggregator copy = { .recording = &recording,
				   .cache = original->cache,
				   .options = original->options,
				   .selection = original->selection,
				   .labels = original->labels };
	copy.options.needs &= ~(unsigned)NEEDS_MOMENTS;
	aggregator_start(&copy);
	timings_end_pass(run.timings, "read and unwind");
	pool_for(run.pool, copy.tally_count, copy_tally, &(struct copying){ original, &copy });

	struct unwind_counts before = selection_counts(copy.selection);
	pipeline_peek(aggregation->pipeline, &copy.sink);
	struct unwind_counts after = selection_counts(copy.selection);
	unwind_counts_add(&aggregation->correction, &before, 1);
	unwind_counts_add(&aggregation->correction, &after, -1);
	return aggregator_conclude(&copy, map_cache);
}

struct profile *aggregation_take(struct aggregation *aggregation, struct symcache *map_cache)
{
	struct aggregator *aggregator = &aggregation->aggregator;
	const struct run *run = aggregator->recording->run;
	finish(&aggregator->sink, pipeline_ingest(aggregation->pipeline));
	timings_end_pass(run->timings, "read and unwind");
	if (pipeline_has_ended(aggregation->pipeline)) {
		struct unwind_counts counts = selection_counts(aggregator->selection);
		unwind_counts_add(&counts, &aggregation->correction, 1);
		unwind_counts_report(&counts, run);
	}
	struct profile *profile = aggregator_conclude(aggregator, map_cache);
	aggregator_start(aggregator);
	return profile;
}

struct error *aggregation_use_cache(struct aggregation *aggregation, struct symcache *cache)
{
	struct aggregator *aggregator = &aggregation->aggregator;
	struct selection *selection;
	struct error *err = selection_create(aggregator->recording, cache,
					     &aggregator->options.selection, &selection);
	if (err)
		return err;
	selection_destroy(aggregator->selection);
	aggregator->selection = selection;
	aggregator->cache = aggregator->plan.cache = cache;
	aggregation->correction = (struct unwind_counts){ 0 };
	return NULL;
}

struct error *aggregate_recording(struct recording *recording, struct symcache *cache,
				  const struct aggregate_options *options, struct profile **ret)
{
	SCOPED(aggregation_destroy) struct aggregation *aggregation = NULL;
	struct error *err = aggregation_create(recording, cache, options, &aggregation);
	err = err ?: pipeline_advance(aggregation->pipeline, NO_DEADLINE);
	if (!err)
		*ret = aggregation_take(aggregation, NULL);
	return err;
}
