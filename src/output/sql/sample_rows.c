// The sink that writes a row for each sample, and numbers their contexts in the order of time.
#include "merge/aggregate.h"
#include "merge/label_sets.h"
#include "merge/symbolize.h"
#include "output/sql/sql_export.h"
#include "profile/entry_table.h"
#include "profile/narrow.h"

// What a worker hands to the writer. An entry follows, and then the tracepoint's data, each padded
// to whole words.
struct sample_note {
	uint64_t time;
	uint32_t cpu, entry_hash, entry_size, data_size;
};

// The workers use only their own selector. All else that changes is the writer's.
struct sample_sink {
	struct sink sink;
	struct sql_export *export;
	const struct recording *recording;
	struct selection *selection;
	struct entry_table entries;
	struct row_writer *samples, **tracepoints; // By event; NULL for one without fields.
	struct profile *profile;
};

static size_t in_whole_words(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

static void note_sample(const struct chunk_item *item, const struct selected_sample *found,
			struct buffer *out)
{
	const struct sample *sample = &found->sample;
	const struct trace_fields *fields = event_trace_fields(item->event);
	struct bytes data = fields ? trace_data(fields, sample->raw) : (struct bytes){ 0 };
	size_t stack_size = found->stack.depth * sizeof(uint32_t);
	size_t entry_size = in_whole_words(sizeof(struct profile_entry) + stack_size);
	size_t size = sizeof(struct sample_note) + entry_size + in_whole_words(data.size);
	struct sample_note *note = (void *)buffer_reserve(out, size);
	out->size += size;

	struct profile_entry *entry = (void *)(note + 1);
	*entry = (struct profile_entry){ .samples = 1,
					 .period = sample->period,
					 .labels = { .event = item->event->index,
						     .comm = item->task->name->index,
						     .pid = sample->origin.pid,
						     .tid = sample->origin.tid,
						     .leaf = found->leaf_id,
						     .depth = (uint16_t)found->stack.depth,
						     .end = (uint8_t)found->stack.end } };
	if (stack_size)
		memcpy(entry->stack, found->stack.site_ids, stack_size);
	if (data.size)
		memcpy((char *)entry + entry_size, data.data, data.size);
	*note = (struct sample_note){ sample->origin.time, sample->origin.cpu, entry_hash(entry),
				      (uint32_t)entry_size, (uint32_t)data.size };
}

static void consume(struct sink *base, unsigned worker, const struct chunk *chunk,
		    struct buffer *out)
{
	struct sample_sink *sink = CONTAINER_OF(base, struct sample_sink, sink);
	struct selector *selector = selector_create(sink->selection, worker);
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		struct selected_sample found;
		if (selector_accept(selector, &item, true, &found) == VERDICT_ADMITTED)
			note_sample(&item, &found, out);
	}
}

static void write_sample(struct sample_sink *sink, const struct sample_note *note)
{
	const struct profile_entry *entry = (const void *)(note + 1);
	const struct event *event = &sink->recording->events.all.items[entry->labels.event];
	size_t context = sink->export->contexts.count +
			 entry_table_add(&sink->entries, entry, note->entry_hash);
	int64_t sample_id = ++sink->export->sample_count; // SQLite numbers the rows likewise.
	row_integer_if(sink->samples, event_has(event, PERF_SAMPLE_TIME), (int64_t)note->time);
	row_integer_if(sink->samples, note->cpu != NO_CPU, note->cpu);
	row_integer(sink->samples, (int64_t)entry->period);
	row_integer(sink->samples, (int64_t)context + 1);
	if (note->data_size)
		tracepoint_row_add(sink->tracepoints[event->index], sample_id,
				   event_trace_fields(event),
				   (struct bytes){ (const uint8_t *)entry + note->entry_size,
						   note->data_size });
}

static struct error *write_samples(struct sink *base, const struct buffer *notes)
{
	struct sample_sink *sink = CONTAINER_OF(base, struct sample_sink, sink);
	for (size_t at = 0; at < notes->size;) {
		const struct sample_note *note = (const void *)(notes->data + at);
		write_sample(sink, note);
		at += sizeof(*note) + note->entry_size + in_whole_words(note->data_size);
	}
	return database_error(sink->export->database);
}

static void finish(struct sink *base, const struct ingest *ingest)
{
	struct sample_sink *sink = CONTAINER_OF(base, struct sample_sink, sink);
	struct profile *profile = sink->profile = g_new0(struct profile, 1);
	profile->needs = NEEDS_SYMBOLS | NEEDS_STACKS;
	profile->columns = profile_columns_for(&profile->dimensions);
	label_sets_start(profile, sink->recording, 0);
	profile_take_thread_names(profile, ingest);

	const struct event_list *events = &sink->recording->events;
	profile->event_count = (uint32_t)events->all.count;
	profile->events = ARENA_NEW(&profile->arena, struct profile_event, events->all.count);
	for (size_t i = 0; i < events->all.count; i++)
		profile->events[i] =
			(struct profile_event){ .name = arena_strdup(&profile->arena,
								     events->all.items[i].name) };

	profile->entry_count = sink->entries.items.count;
	profile->entries = ARENA_NEW(&profile->arena, struct profile_entry *, profile->entry_count);
	for (size_t i = 0; i < profile->entry_count; i++)
		profile->entries[i] = sink->entries.items.items[i].entry;
	arena_adopt(&profile->arena, &sink->entries.arena);
}

static void open_tables(struct sample_sink *sink)
{
	const struct event_list *events = &sink->recording->events;
	sink->samples = row_writer_create(sink->export->database, SAMPLE_ROWS, 4);
	sink->tracepoints = g_new0(struct row_writer *, events->all.count);
	for (size_t i = 0; i < events->all.count; i++)
		if (event_trace_fields(&events->all.items[i]))
			sink->tracepoints[i] = tracepoint_tables_open(sink->export->tracepoints,
								      &events->all.items[i]);
	entry_table_init(&sink->entries, 0);
}

static void close_tables(struct sample_sink *sink)
{
	row_writer_finish(sink->samples);
	for (size_t i = 0; i < sink->recording->events.all.count; i++)
		g_clear_pointer(&sink->tracepoints[i], row_writer_finish);
	g_free(sink->tracepoints);
	for (size_t i = 0; i < sink->entries.items.count; i++)
		*VECTOR_PUSH(&sink->export->contexts) =
			(struct context){ sink->profile ? sink->profile->entries[i] : NULL,
					  sink->export->profiles->len };
	entry_table_deinit(&sink->entries);
}

struct error *sql_export_add(struct sql_export *export, struct recording *recording,
			     struct symcache *cache, struct selection_options options,
			     struct progress *progress)
{
	options.admits_unnamed_threads = true;
	SCOPED(selection_destroy) struct selection *selection = NULL;
	struct error *err = selection_create(recording, cache, &options, &selection);
	if (err)
		return err;
	struct sample_sink sink = {
		{ CHUNKS_IN_TIME_ORDER, consume, write_samples, .finish = finish },
		export,
		recording,
		.selection = selection,
	};
	open_tables(&sink);
	err = pipeline_run(recording, &sink.sink, progress);
	close_tables(&sink);
	if (err)
		return err;
	const struct run *run = recording->run;
	struct unwind_counts counts = selection_counts(selection);
	unwind_counts_report(&counts, run);
	timings_end_pass(run->timings, "samples");
	profile_narrow_by_comm(sink.profile, options.filter);
	symbolize(run->pool, cache, NULL, sink.profile);
	timings_end_pass(run->timings, "symbolize");
	g_ptr_array_add(export->profiles, sink.profile);
	return NULL;
}
