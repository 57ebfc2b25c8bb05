#include "load/views/record.h"

#include "ingest/header/features.h"
#include "ingest/open_recording.h"
#include "ingest/source/source.h"
#include "ingest/timeline/module_namer.h"
#include "ingest/watched_time.h"
#include "output/inject/perf_data_metadata.h"
#include "symcache/elf/file_copy.h"
#include "symcache/find/cache_writer.h"
#include "symcache/find/held_files.h"
#include "workers/live_pace.h"

// All in microseconds. The shorter a step, the shorter the programs whose files are caught.
#define STEP 20000
#define FLUSH_INTERVAL 250000
#define SILENCE 500000

static void hold_file(void *held_files, const struct mmap_record *mmap)
{
	if (mmap->cpumode != PERF_RECORD_MISC_USER || !mmap->is_executable ||
	    mmap->path[0] != '/' || mmap_has_no_file(mmap))
		return;
	held_files_add(held_files,
		       &(struct running_mapping){ mmap->pid, mmap->start, mmap->size, mmap->path,
						  mmap->build_id, mmap->inode });
}

// Only waits and spans go on without leaving records.
static bool can_use_watched_time(const struct event_list *events)
{
	for (size_t i = 0; i < events->all.count; i++) {
		const struct perf_event_attr *attr = &events->all.items[i].attr;
		if (attr->context_switch || attr->type == PERF_TYPE_TRACEPOINT)
			return attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
	}
	return false;
}

static struct error *convert_to_end(struct pipeline *pipeline, struct live_conversion *conversion)
{
	struct live_pace pace = { .silence = SILENCE };
	struct error *err = NULL;
	for (int64_t due = NO_DEADLINE; !err && !pipeline_has_ended(pipeline);) {
		due = due ?: g_get_monotonic_time() + FLUSH_INTERVAL;
		err = live_pace_advance(&pace, pipeline, g_get_monotonic_time() + STEP);
		if (!err && (deadline_has_passed(due) || pipeline_has_ended(pipeline))) {
			err = live_conversion_flush(conversion);
			due = NO_DEADLINE;
		}
	}
	return err;
}

// To find a binary is to cache it. Most were found to be unwound, but not those of recorded chains;
// and one that was out of reach then may have run again since, which only a new cache sees.
static void cache_the_rest(const struct run *run, const struct symcache_options *options,
			   struct symcache *old, GHashTable *modules)
{
	SCOPED(symcache_destroy) struct symcache *fresh = symcache_create(run, options);
	GHashTableIter walk;
	g_hash_table_iter_init(&walk, modules);
	for (void *key; g_hash_table_iter_next(&walk, &key, NULL);) {
		const struct module *module = key;
		if (module->kind == MODULE_KERNEL && !module->in_guest)
			cache_writer_add_kernel(options->cache_writer);
		else if ((module->kind == MODULE_FILE || module->kind == MODULE_VDSO) &&
			 symcache_module_file(old, module).state != FILE_USED)
			symcache_module_file(fresh, module);
	}
}

static struct error *convert(struct recording *recording, const struct symcache_options *symbols,
			     const struct selection_options *selection,
			     const struct record_request *request, struct record_summary *ret)
{
	SCOPED(symcache_destroy) struct symcache *cache = symcache_create(recording->run, symbols);
	SCOPED(live_conversion_destroy) struct live_conversion *conversion = NULL;
	const struct live_conversion_options options = { *selection, request->to, request->is_pipe,
							 request->awaits_maps };
	struct error *err = live_conversion_create(recording, cache, &options, &conversion);
	err = err ?: request->on_start(request->context);
	if (err)
		return err;
	SCOPED(pipeline_destroy)
	struct pipeline *pipeline =
		pipeline_create(recording, live_conversion_sink(conversion), NULL);
	ingest_watch_mappings(pipeline_ingest(pipeline), hold_file, symbols->held_files);
	err = convert_to_end(pipeline, conversion);
	struct time_range watched = request->watched_time(request->context);
	if (!err && watched.last && !request->is_pipe && can_use_watched_time(&recording->events)) {
		watched_time_note(recording, watched);
		err = live_conversion_write_features(conversion);
	}
	if (!err && symbols->cache_writer)
		cache_the_rest(recording->run, symbols, cache, live_conversion_modules(conversion));
	// The kernel tells of losses as they happen. perf's own counts repeat that at the end.
	const struct record_counts *counts = ingest_counts(pipeline_ingest(pipeline));
	*ret = (struct record_summary){ live_conversion_counts(conversion),
					MAX(counts->lost_records, counts->lost_samples) };
	return err;
}

static struct error *open_records(const struct run *run, const struct record_request *request,
				  struct recording **ret)
{
	struct error *err = recording_open_pipe(run, request->records, "perf's output", ret);
	if (err)
		return err;
	struct source *source = (*ret)->sources->pdata[0];
	source->stays_in_memory = true;
	struct buffer section = { 0 };
	append_command_line(&section, request->command_line);
	feature_keep_copy(*ret, FEATURE_CMDLINE, (struct bytes){ section.data, section.size });
	buffer_deinit(&section);
	return NULL;
}

static void pass_damage_on(struct warnings *from, struct warnings *to)
{
	g_auto(GStrv) lines = warnings_tell_of_damage(from) ? warnings_lines(from) : NULL;
	for (char **line = lines; line && *line; line++)
		warnings_add(to, WARNING_DAMAGE, "%s", *line);
}

struct error *record_run(struct loader *loader, const struct record_request *request,
			 struct record_summary *ret)
{
	// What is missing now may be there when the file is read, and is told then.
	SCOPED(warnings_destroy) struct warnings *warnings = warnings_create();
	struct run run = *loader->run;
	run.warnings = warnings;
	file_copies_enable();
	struct symcache_options symbols = loader_symcache_options(loader, 0);
	SCOPED(held_files_destroy) struct held_files *held_files = held_files_create();
	SCOPED(cache_writer_destroy)
	struct cache_writer *cache_writer =
		request->caches_binaries ? cache_writer_create(&symbols, loader->run->warnings)
					 : NULL;
	symbols.held_files = held_files;
	symbols.cache_writer = cache_writer;
	symbols.asks_no_server = true; // perf's buffers would overflow meanwhile.

	const struct selection_options selection = request_selection(loader->request);
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err = open_records(&run, request, &recording);
	err = err ?: convert(recording, &symbols, &selection, request, ret);
	pass_damage_on(warnings, loader->run->warnings);
	return err;
}

struct error *record_complete(struct loader *loader, const char *path, struct destination to,
			      struct conversion_counts *ret)
{
	SCOPED(warnings_destroy) struct warnings *warnings = warnings_create();
	struct run run = *loader->run;
	run.warnings = warnings;
	struct symcache_options symbols = loader_symcache_options(loader, 0);
	symbols.asks_no_server = true;
	SCOPED(symcache_destroy) struct symcache *cache = symcache_create(&run, &symbols);
	SCOPED(recording_destroy) struct recording *recording = NULL;
	SCOPED(live_conversion_destroy) struct live_conversion *conversion = NULL;
	const struct live_conversion_options options = { .selection =
								 request_selection(loader->request),
							 .to = to };
	struct error *err = recording_open(&run, path, &recording);
	err = err ?: live_conversion_create(recording, cache, &options, &conversion);
	err = err ?: pipeline_run(recording, live_conversion_sink(conversion), NULL);
	err = err ?: live_conversion_flush(conversion);
	if (!err)
		*ret = live_conversion_counts(conversion);
	return err;
}
