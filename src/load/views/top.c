// A symcache and a table of modules only grow. So both are made anew whenever they have grown much
// since they were warm, and the timeline moves over with what is still running.
#include "load/views/top.h"

#include <errno.h>

#include "ingest/open_recording.h"
#include "load/views/window.h"
#include "merge/aggregate.h"
#include "profile/narrow.h"
#include "symcache/elf/file_copy.h"
#include "workers/live_pace.h"
#include "workers/perf_maps/perf_map_pass.h"

#define STEPS_TO_WARM_UP 10
#define MOST_NEW_NAMES 64 // Of modules and threads.
#define MOST_NEW_SITES 50000
#define MOST_WARNINGS 20
#define SILENCE (FOLLOWER_TURN / 2)

struct cache_size {
	size_t names, sites;
};

struct top {
	const struct top_request *request;
	const struct filter *filter;
	struct symcache_options symbols;
	struct run run; // The loader's, with modules and warnings of its own.
	struct symcache *cache;
	struct aggregation *aggregation;
	struct window *window;

	unsigned steps_since_renewal;
	struct cache_size size, warm_size;
	uint64_t lost_records;
	GPtrArray *warnings; // The latest, oldest first.
};

static void collect_warnings(struct top *top)
{
	symcache_flush_warnings(top->cache);
	g_auto(GStrv) lines = warnings_lines(top->run.warnings);
	for (char **line = lines; *line; line++)
		if (!g_ptr_array_find_with_equal_func(top->warnings, *line, g_str_equal, NULL))
			g_ptr_array_add(top->warnings, g_strdup(*line));
	if (top->warnings->len > MOST_WARNINGS)
		g_ptr_array_remove_range(top->warnings, 0, top->warnings->len - MOST_WARNINGS);
	warnings_destroy(top->run.warnings);
	top->run.warnings = warnings_create();
}

static void take_step(struct top *top)
{
	SCOPED(map_cache_destroy)
	struct map_cache *maps = map_cache_create(&top->run, &top->symbols);
	SCOPED(profile_destroy)
	struct profile *step = aggregation_take(top->aggregation, maps->cache);
	const struct ingest *ingest = pipeline_ingest(aggregation_pipeline(top->aggregation));
	top->size = (struct cache_size){ module_table_count(top->run.modules) +
						 ingest_thread_name_count(ingest),
					 step->location_count };
	// The kernel tells of losses as they happen. perf's own counts repeat that at the end.
	step->lost_samples = ingest_counts(ingest)->lost_records - top->lost_records;
	top->lost_records += step->lost_samples;
	for (uint32_t i = 0; i < step->event_count; i++)
		step->events[i].lost_samples = 0;
	profile_hide_frames(step, top->filter);
	window_add(top->window, step);
	collect_warnings(top);
}

// Right after a step.
static struct error *renew_if_grown(struct top *top)
{
	struct pipeline *pipeline = aggregation_pipeline(top->aggregation);
	if (++top->steps_since_renewal <= STEPS_TO_WARM_UP)
		top->warm_size = top->size;
	if (!pipeline_is_drained(pipeline) ||
	    (top->size.names <= top->warm_size.names + MOST_NEW_NAMES &&
	     top->size.sites <= top->warm_size.sites + MOST_NEW_SITES))
		return NULL;
	top->steps_since_renewal = 0;
	SCOPED(symcache_destroy) struct symcache *cache = symcache_create(&top->run, &top->symbols);
	struct error *err = aggregation_use_cache(top->aggregation, cache);
	if (err)
		return err;
	symcache_destroy(top->cache);
	top->cache = TAKE(cache);
	struct module_table *old_modules = top->run.modules;
	top->run.modules = module_table_create();
	ingest_prune(pipeline_ingest(pipeline));
	module_table_destroy(old_modules);
	return NULL;
}

static struct error *show(struct top *top, bool is_last)
{
	struct interim *interim = window_sum(top->window);
	interim->is_last = is_last;
	interim->warnings = g_new0(char *, top->warnings->len + 1);
	for (unsigned i = 0; i < top->warnings->len; i++)
		interim->warnings[i] = g_strdup(top->warnings->pdata[i]);
	struct follower *follower = top->request->needs.follower;
	return follower->show(follower, interim);
}

static void reset(struct top *top)
{
	take_step(top);
	window_destroy(top->window);
	top->window = window_create(top->run.pool, top->request->window);
}

static struct error *keep_showing(struct top *top)
{
	struct follower *follower = top->request->needs.follower;
	struct pipeline *pipeline = aggregation_pipeline(top->aggregation);
	struct live_pace pace = { .silence = SILENCE };
	struct error *err = NULL;
	for (int64_t due = g_get_monotonic_time(); !err && !pipeline_has_ended(pipeline);) {
		enum follower_state state = follower->state(follower);
		if (state == FOLLOWER_GONE)
			return error_from_errno(EPIPE);
		if (state == FOLLOWER_WANTS_RESET)
			reset(top);
		if (state == FOLLOWER_WANTS_RESET || deadline_has_passed(due)) {
			due = g_get_monotonic_time() + top->request->interval;
			take_step(top);
			err = state == FOLLOWER_BUSY ? NULL : show(top, false);
			err = err ?: renew_if_grown(top);
		}
		int64_t stop = MIN(due, g_get_monotonic_time() + FOLLOWER_TURN);
		err = err ?: live_pace_advance(&pace, pipeline, stop);
	}
	if (err)
		return err;
	take_step(top);
	return show(top, true);
}

// A view takes states only if they come anyway, which in samples they do not.
static struct dimension_list dimensions_of_samples(const struct view_needs *needs)
{
	struct dimension_list rows = needs->required_dimensions;
	FOR_EACH_DIMENSION (row, &needs->optional_dimensions)
		if (!(row->needs & NEEDS_OF_WALL_TIME))
			dimension_list_add(&rows, row);
	return rows;
}

static struct error *read_records(struct top *top, const struct request *common)
{
	const struct view_needs *needs = &top->request->needs;
	const struct aggregate_options options = {
		.needs = needs->required | needs->optional,
		.dimensions = dimensions_of_samples(needs),
		.time_quantum = needs->time_quantum,
		.selection = request_selection(common),
		.names_early = true,
	};
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err =
		recording_open_pipe(&top->run, top->request->records, "perf's output", &recording);
	err = err ?: recording_use_files(recording, common->symbols.symfs, common->guest_modules);
	if (!err)
		perf_map_pass_offer(recording, &common->symbols);
	err = err ?: aggregation_create(recording, top->cache, &options, &top->aggregation);
	if (err)
		return err;
	top->request->on_start(top->request->context);
	top->window = window_create(top->run.pool, top->request->window);
	err = keep_showing(top);
	window_destroy(top->window);
	aggregation_destroy(top->aggregation);
	return err;
}

struct error *top_run(struct loader *loader, const struct top_request *request)
{
	struct top top = {
		.request = request,
		.filter = loader->request->filter,
		.symbols = loader_symcache_options(loader, request->needs.detail),
		.run = *loader->run,
		.warnings = g_ptr_array_new_with_free_func(g_free),
	};
	file_copies_enable();
	top.run.modules = module_table_create();
	top.run.warnings = warnings_create();
	top.cache = symcache_create(&top.run, &top.symbols);
	struct error *err = read_records(&top, loader->request);
	for (unsigned i = 0; i < top.warnings->len; i++)
		warnings_add(loader->run->warnings, WARNING_NOTICE, "%s",
			     (const char *)top.warnings->pdata[i]);
	symcache_destroy(top.cache);
	warnings_destroy(top.run.warnings);
	module_table_destroy(top.run.modules);
	g_ptr_array_unref(top.warnings);
	return err;
}
