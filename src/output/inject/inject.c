#include "output/inject/inject.h"

#include "base/advice.h"
#include "base/files/early_sync.h"
#include "base/pages.h"
#include "output/chunk_notes.h"
#include "output/hit_modules.h"
#include "output/inject/convert_sample.h"
#include "output/inject/record_packer.h"
#include "output/path_ids.h"

#define HOST_PID (-1)

struct inject_worker {
	_Alignas(CACHE_LINE) struct selector *selector;
	struct record_packer *packer; // NULL unless the output is compressed.
	struct buffer unpacked;
	uint64_t unpacked_bytes, dropped_records;
	// A worker's chunks come in order, so a module is fresh in the first chunk that has it.
	struct hit_modules hits;
};

// Immutable while the pipeline runs, but for each worker's own entry, the writer and the log.
struct inject {
	struct sink sink;
	const struct recording *recording;
	const struct inject_options *options;
	struct symcache *cache;
	bool is_filtered, drops_rounds;
	bool drops_stack_copies, checks_build_ids;
	struct inject_worker *workers;
	struct perf_data_writer *writer;
	struct early_sync *sync; // The writer's. NULL for a pipe.
	GHashTable *hit_paths;	 // The writer's.
	struct mapping_log log;	 // The ingest's, until the pipeline has ended.
};

static void copy_record(const struct record *record, struct buffer *out)
{
	buffer_append(out, record, record_extent(record));
}

// A record whose first counter stood still is no sample, but its other counters' samples need it.
static enum verdict select_record(struct selector *selector, const struct chunk_item *item,
				  bool wants_stack, struct selected_sample *ret)
{
	enum verdict verdict = selector_accept(selector, item, wants_stack, ret);
	if (verdict != VERDICT_NO_SAMPLE)
		return verdict;
	struct chunk_item plain = *item;
	plain.event = item->layout;
	plain.settled = NULL;
	return selector_accept(selector, &plain, wants_stack, ret);
}

static void add_sample(const struct inject *inject, struct inject_worker *worker,
		       const struct chunk_item *item, struct buffer *out)
{
	const struct inject_options *options = inject->options;
	bool converts = options->shape.has_converted_samples && event_is_convertible(item->layout);
	bool wants_stack = converts || options->adds_build_ids || options->mappings.drops_unused;
	struct selected_sample found;
	bool needs_selecting = wants_stack || inject->is_filtered;
	bool is_admitted =
		(needs_selecting || inject->checks_build_ids) &&
		select_record(worker->selector, item, wants_stack, &found) == VERDICT_ADMITTED;
	if (needs_selecting && !is_admitted)
		return;
	if (is_admitted && inject->checks_build_ids)
		hit_modules_add(&worker->hits, &found);
	if (converts)
		convert_sample(item, &found.sample, &found.stack, out);
	else
		copy_record(item->record, out);
}

static bool may_hide_stack(const struct event_list *events, const struct chunk_item *item)
{
	if (item->record->type != PERF_RECORD_SAMPLE)
		return record_may_hide_stack(events, item->record);
	return !item->layout;
}

static bool is_left_out(const struct inject *inject, uint32_t type)
{
	if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
		return mappings_are_changed(&inject->options->mappings);
	return perf_data_writer_replaces(type) ||
	       (type == RECORD_FINISHED_ROUND && inject->drops_rounds);
}

// The records are in `out` already, unless they are to be compressed.
static void pack_records(struct inject_worker *worker, struct buffer *out)
{
	struct buffer *records = worker->packer ? &worker->unpacked : out;
	worker->unpacked_bytes += records->size;
	if (!worker->packer)
		return;
	record_packer_pack(worker->packer, (struct bytes){ records->data, records->size }, out);
	records->size = 0;
}

static void consume(struct sink *sink, unsigned index, const struct chunk *chunk,
		    struct buffer *out)
{
	const struct inject *inject = CONTAINER_OF(sink, struct inject, sink);
	struct inject_worker *worker = &inject->workers[index];
	struct buffer *records = worker->packer ? &worker->unpacked : out;
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		uint32_t type = item.record->type;
		if (item.is_repeat || is_left_out(inject, type))
			continue;
		if (inject->drops_stack_copies && may_hide_stack(&inject->recording->events, &item))
			worker->dropped_records++;
		else if (type == PERF_RECORD_SAMPLE && item.layout)
			add_sample(inject, worker, &item, records);
		else
			copy_record(item.record, records);
	}
	pack_records(worker, out);
	chunk_notes_attach(out, worker->hits.fresh.items,
			   worker->hits.fresh.count * sizeof(const struct module *));
	worker->hits.fresh.count = 0;
}

static struct error *add_build_id(struct inject *inject, const struct module *module)
{
	// No file of this machine can stand for a guest's.
	bool adds = inject->options->adds_build_ids;
	if (module->in_guest || (!adds && module->kind != MODULE_FILE))
		return NULL;
	const struct build_id_record entry = {
		.pid = HOST_PID,
		.cpumode = module->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.id = adds ? symcache_build_id(inject->cache, module) : module->build_id,
		.path = module->path,
	};
	if (adds)
		return perf_data_writer_add_build_id(inject->writer, &entry);
	perf_data_writer_check_build_id(inject->writer, &entry);
	return NULL;
}

static struct error *write_records(struct sink *sink, const struct buffer *out)
{
	struct inject *inject = CONTAINER_OF(sink, struct inject, sink);
	size_t size;
	struct cursor fresh = chunk_notes_detach(out, &size);
	struct error *err = NULL;
	while (!err && cursor_left(&fresh)) {
		const struct module *module;
		memcpy(&module, cursor_take(&fresh, 1, sizeof(module)), sizeof(module));
		g_hash_table_add(inject->hit_paths, (void *)module->path);
		err = add_build_id(inject, module);
	}
	err = err ?: perf_data_writer_add(inject->writer, (struct bytes){ out->data, size });
	if (inject->sync)
		early_sync_add(inject->sync, size);
	return err;
}

static bool any_event(const struct recording *recording, bool (*test)(const struct event *event))
{
	for (size_t i = 0; i < recording->events.all.count; i++)
		if (test(&recording->events.all.items[i]))
			return true;
	return false;
}

static void warn_of_losses(const struct inject *inject, const struct unwind_counts *counts,
			   uint64_t dropped_records)
{
	struct warnings *warnings = inject->recording->run->warnings;
	warnings_count(warnings, WARNING_NOTICE, dropped_records,
		       "records left out, as they fit no event and may hold a stack copy");
	if (inject->recording->kallsyms)
		warnings_add(warnings, WARNING_NOTICE,
			     "the output does not hold the kernel's symbols: keep %s%s",
			     inject->recording->kallsyms, advice_text(ADVICE_GIVE_KALLSYMS_LATER));
	if (!inject->options->shape.has_converted_samples)
		return;
	if (!inject->drops_stack_copies && !inject->options->mappings.adds_functions)
		warnings_add(warnings, WARNING_NOTICE,
			     "%s has no stack copies, so there was nothing to convert",
			     inject->recording->name);
	else if (inject->drops_stack_copies)
		warnings_count(warnings, WARNING_NOTICE,
			       counts->ends[STACK_FILE_MISSING] +
				       counts->ends[STACK_BUILD_ID_DIFFERS],
			       "keep the input: binaries are missing or of another build, and the "
			       "output has this many stacks cut for good");
}

static struct error *list_all_mapped(struct inject *inject)
{
	struct error *err = NULL;
	for (size_t i = 0; !err && i < inject->log.entries.count; i++) {
		const struct logged_mapping *entry = &inject->log.entries.items[i];
		if (entry->record && module_can_have_build_id(entry->mapping.module))
			err = add_build_id(inject, entry->mapping.module);
	}
	return err;
}

static struct error *write_new_mappings(struct inject *inject, struct inject_worker *worker)
{
	const struct new_mappings mappings = { &inject->options->mappings, inject->recording,
					       inject->cache, &inject->log, inject->hit_paths };
	struct buffer out = { 0 };
	struct error *err = new_mappings_append(&mappings, inject->writer,
						worker->packer ? &worker->unpacked : &out);
	pack_records(worker, &out);
	err = err ?: perf_data_writer_add(inject->writer, (struct bytes){ out.data, out.size });
	buffer_deinit(&out);
	return err;
}

static struct error *write_all_records(struct inject *inject, struct recording *recording)
{
	const struct inject_options *options = inject->options;
	bool changes_mappings = mappings_are_changed(&options->mappings);
	SCOPED(pipeline_destroy)
	struct pipeline *pipeline = pipeline_create(recording, &inject->sink, options->progress);
	if (changes_mappings || options->lists_all_mapped)
		ingest_log_mappings(pipeline_ingest(pipeline), &inject->log);
	inject->hit_paths = g_hash_table_new(g_str_hash, g_str_equal);
	struct error *err = pipeline_advance(pipeline, NO_DEADLINE);
	if (!err && options->lists_all_mapped)
		err = list_all_mapped(inject);
	if (!err && changes_mappings)
		err = write_new_mappings(inject, inject->workers);
	g_hash_table_unref(inject->hit_paths);
	mapping_log_deinit(&inject->log);
	return err;
}

static struct error *run_workers(struct inject *inject, struct recording *recording,
				 struct selection *selection)
{
	unsigned count = pool_size(recording->run->pool);
	inject->workers = pages_alloc_zeroed(count * sizeof(*inject->workers));
	for (unsigned i = 0; i < count; i++) {
		inject->workers[i].selector = selector_create(selection, i);
		if (inject->options->shape.is_compressed)
			inject->workers[i].packer = record_packer_create();
	}
	struct error *err = write_all_records(inject, recording);

	uint64_t unpacked_bytes = 0, dropped_records = 0;
	for (struct inject_worker *worker = inject->workers; worker < inject->workers + count;
	     worker++) {
		unpacked_bytes += worker->unpacked_bytes;
		dropped_records += worker->dropped_records;
		g_clear_pointer(&worker->packer, record_packer_destroy);
		buffer_deinit(&worker->unpacked);
		hit_modules_deinit(&worker->hits);
	}
	g_free(inject->workers);
	err = err ?: perf_data_writer_finish(inject->writer, unpacked_bytes);
	if (err)
		return err;
	struct unwind_counts counts = selection_counts(selection);
	unwind_counts_report(&counts, recording->run);
	warn_of_losses(inject, &counts, dropped_records);
	symcache_flush_warnings(inject->cache);
	timings_end_pass(recording->run->timings, "samples");
	return NULL;
}

static struct error *run_and_sync(struct inject *inject, struct recording *recording,
				  struct selection *selection, struct destination to)
{
	if (inject->options->shape.is_pipe_layout)
		return run_workers(inject, recording, selection);
	inject->sync = early_sync_create(to.fd);
	struct error *err = run_workers(inject, recording, selection);
	SCOPED(error_destroy) struct error *unsynced = early_sync_finish(TAKE(inject->sync));
	return err ?: error_wrap(TAKE(unsynced), "cannot write to %s", to.name);
}

struct error *inject_write(struct recording *recording, struct symcache *cache,
			   const struct inject_options *options, struct destination to)
{
	struct inject inject = {
		.sink = { .order = CHUNKS_IN_FILE_ORDER,
			  .consume = consume,
			  .write = write_records },
		.recording = recording,
		.options = options,
		.cache = cache,
		.is_filtered = !filter_is_empty(options->selection.filter),
		// A round of one source promises nothing about the others, nor of mappings that
		// come last.
		.drops_rounds =
			recording->sources->len > 1 || mappings_are_changed(&options->mappings),
		.drops_stack_copies = options->shape.has_converted_samples &&
				      any_event(recording, event_is_convertible),
		.checks_build_ids =
			options->adds_build_ids || options->mappings.drops_unused ||
			(!options->shape.is_pipe_layout && listed_ids_can_be_checked(recording)),
	};
	if (inject.is_filtered && recording->events.read_counters)
		return error_format(
			"cannot filter %s: its samples hold running totals, so each would "
			"take over the counts of those left out before it",
			recording->name);
	if (mappings_are_changed(&options->mappings) && !recording->events.have_times)
		return error_format("cannot write the mappings of %s anew: its records have no "
				    "times (try perf record -T)",
				    recording->name);
	SCOPED(selection_destroy) struct selection *selection = NULL;
	SCOPED(perf_data_writer_destroy) struct perf_data_writer *writer = NULL;
	struct selection_options selecting = options->selection;
	selecting.unwind.keeps_first_frame = true;
	struct error *err = selection_create(recording, cache, &selecting, &selection);
	err = err ?: perf_data_writer_create(recording, options->shape, to, &writer);
	inject.writer = writer;
	return err ?: run_and_sync(&inject, recording, selection, to);
}
