#include "output/script/script.h"

#include "base/pages.h"
#include "base/text.h"
#include "dimension/observation.h"
#include "ingest/format/side_band.h"
#include "ingest/header/wall_clock.h"
#include "output/script/frame_text.h"
#include "output/script/instruction_text.h"
#include "output/script/path_text.h"
#include "output/script/record_text.h"
#include "output/script/sample_text.h"
#include "output/script/source_text.h"
#include "output/script/trace_text.h"
#include "output/text/number_text.h"

#define COMM_WIDTH 16
#define ID_WIDTH 7
#define PERIOD_WIDTH 10
#define FLAGS_WIDTH 24

// How the lines of one event look.
struct event_style {
	unsigned fields; // Of enum script_field.
	const struct bound_dimension *dimensions;
	unsigned dimension_count;
	bool shows_stack;
	size_t frame_style;	 // An index into `frame_texts`, and into each worker's `frames`.
	struct bytes event_text; // Padded.
};

struct script_worker {
	_Alignas(CACHE_LINE) struct selector *selector;
	struct observer observer;
	struct frame_printer *frames;
	struct script_clock clock;
	struct text_memo line_starts;
	struct trace_texts traces;
	struct instruction_texts instructions;
	struct source_marker source_marker;
};

// Immutable while the pipeline runs, but for each worker's own entry, and what the writer keeps:
// `time_zero` and `sources`.
struct script {
	struct sink sink;
	const struct recording *recording;
	const struct script_options *options;
	struct symcache *cache;
	struct selection *selection;
	struct destination to;
	struct event_style *styles; // By event.
	struct arena arena;	    // Holds the styles.
	GPtrArray *frame_texts;
	struct script_worker *workers;
	uint64_t time_of_day; // Added to a time, it makes that count from 1970.
	uint64_t time_zero;
	struct source_writer *sources; // NULL unless source lines are shown.
};

static void append_comm(struct buffer *out, const struct event_style *style, const char *comm)
{
	if (!style->shows_stack)
		append_padding(out, ' ', COMM_WIDTH, strlen(comm));
	text_append_printable(out, comm);
	buffer_append_string(out, " ");
}

static void append_thread(struct buffer *out, unsigned fields, const struct origin *origin)
{
	append_signed(out, fields & FIELD_PID ? origin->pid : origin->tid, ID_WIDTH);
	if ((fields & FIELD_PID) && (fields & FIELD_TID)) {
		buffer_append_string(out, "/");
		size_t start = out->size;
		append_signed(out, origin->tid, 0);
		append_padding(out, ' ', ID_WIDTH, out->size - start);
	}
	buffer_append_string(out, " ");
}

static void append_misc(struct buffer *out, const struct record *record)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = { "",  "K", "U", "H",
									      "G", "g", "",  "" };
	size_t start = out->size;
	buffer_append_string(out, modes[record_cpumode(record)]);
	append_padding(out, ' ', 6, out->size - start);
}

// The start of a line, which samples and other records share.
static void append_origin(const struct event_style *style, const struct chunk_item *item,
			  const struct origin *origin, struct buffer *out)
{
	struct comm_record renaming;
	bool is_renaming = item->record->type == PERF_RECORD_COMM &&
			   comm_record_decode(item->record, &renaming);
	if (style->fields & FIELD_COMM)
		append_comm(out, style, is_renaming ? renaming.name : item->task->name->text);
	if (style->fields & (FIELD_PID | FIELD_TID))
		append_thread(out, style->fields, origin);
	if (style->fields & FIELD_CPU) {
		buffer_append_string(out, "[");
		if (origin->cpu == NO_CPU)
			buffer_append_string(out, "-01");
		else
			append_unsigned(out, origin->cpu, '0', 3);
		buffer_append_string(out, "] ");
	}
	if (style->fields & FIELD_MISC)
		append_misc(out, item->record);
}

static void append_sample_origin(const struct event_style *style, struct script_worker *worker,
				 const struct chunk_item *item, const struct sample *sample,
				 struct buffer *out)
{
	const struct origin *origin = &sample->origin;
	const struct memo_key key = {
		.words = { (uintptr_t)item->task->name,
			   (uint64_t)(uint32_t)origin->pid << 32 | (uint32_t)origin->tid,
			   (uint64_t)origin->cpu << 32 | record_cpumode(item->record) << 16 |
				   item->event->index },
	};
	struct memo_slot *slot = text_memo_slot(&worker->line_starts, &key);
	if (memo_slot_recall(slot, &key, out))
		return;
	size_t start = out->size;
	append_origin(style, item, origin, out);
	memo_slot_keep(slot, &key, out, start);
}

static void append_time(const struct script *script, struct script_worker *worker,
			const struct event_style *style, uint64_t time, struct buffer *out)
{
	if (G_UNLIKELY(style->fields & FIELD_TOD)) {
		script_clock_print_date(script->options->time, time + script->time_of_day,
					&worker->clock, out);
		buffer_append_string(out, " ");
	}
	if (style->fields & FIELD_TIME) {
		script_clock_print(script->options->time, time, &worker->clock, out);
		buffer_append_string(out, ": ");
	}
}

static bool counts_page_faults(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_PAGE_FAULTS ||
		event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void append_data_address(struct script_worker *worker, struct frame_printer *frames,
				const struct chunk_item *item, const struct sample *sample,
				struct buffer *out)
{
	if (counts_page_faults(item->event)) {
		const struct site *site = unwinder_site(selector_unwinder(worker->selector),
							item->task, sample->cpumode, sample->addr);
		frame_printer_address(frames, site, sample->addr, false, out);
		return;
	}
	address_text(sample->addr, buffer_reserve(out, ADDRESS_WIDTH));
	out->size += ADDRESS_WIDTH;
}

static void append_machine_state(const struct script *script, struct script_worker *worker,
				 const struct chunk_item *item, const struct sample *sample,
				 struct buffer *out)
{
	unsigned fields = script->styles[item->event->index].fields;
	uint16_t machine = script->recording->elf_machine;
	if (fields & FIELD_IREGS)
		sample_text_registers(out, machine, interrupt_registers(item->layout, sample));
	if (fields & FIELD_UREGS)
		sample_text_registers(out, machine, user_registers(item->layout, sample));
	if (fields & BRANCH_FIELDS) {
		const struct branch_style style = { fields, script->cache,
						    selector_unwinder(worker->selector) };
		sample_text_branches(out, &style, item->task, sample);
	}
	if (fields & PATH_FIELDS) {
		const struct script_options *options = script->options;
		const struct path_style style = { fields, options->most_blocks,
						  options->full_source_path, &worker->instructions,
						  selector_unwinder(worker->selector) };
		path_text_append(out, &style, item->task, sample);
	}
}

static void append_label(const struct script *script, const struct dimension *row,
			 struct label_value value, struct buffer *out)
{
	if (!row->field.width)
		buffer_append_string(out, " ");
	value.text = value.text ?: row->field.missing;
	if (!value.text && !row->print) {
		append_unsigned(out, value.number, ' ', row->field.width);
		return;
	}
	size_t start = out->size;
	dimension_print(row, out, value, (struct label_style){ script->options->time.nanoseconds });
	size_t length = out->size - start;
	append_padding(out, ' ', row->field.width, length);
	size_t padding = out->size - start - length;
	memmove(out->data + start + padding, out->data + start, length);
	memset(out->data + start, ' ', padding);
}

static inline void append_labels(const struct script *script, const struct event_style *style,
				 enum field_place place, const struct observation *seen,
				 struct buffer *out)
{
	for (unsigned i = 0; i < style->dimension_count; i++) {
		struct bound_dimension dimension = style->dimensions[i];
		if (dimension.row->field.place == place)
			append_label(script, dimension.row, observation_label(seen, dimension),
				     out);
	}
}

static void append_sample(const struct script *script, struct script_worker *worker,
			  const struct chunk_item *item, const struct selected_sample *found,
			  struct buffer *out)
{
	const struct event_style *style = &script->styles[item->event->index];
	const struct sample *sample = &found->sample;
	struct frame_printer *frames = &worker->frames[style->frame_style];
	const struct observation seen = { &worker->observer, item, .sample = sample };
	append_sample_origin(style, worker, item, sample, out);
	append_time(script, worker, style, sample->origin.time, out);
	if (style->fields & FIELD_PERIOD) {
		append_unsigned(out, sample->period, ' ', PERIOD_WIDTH);
		buffer_append_string(out, " ");
	}
	if (style->fields & FIELD_EVENT)
		buffer_append(out, style->event_text.data, style->event_text.size);
	if (style->fields & FIELD_FLAGS) // Only the samples of an instruction trace have any.
		append_repeated(out, ' ', FLAGS_WIDTH);
	if (style->fields & FIELD_TRACE)
		trace_texts_append(&worker->traces, &seen, out);
	if (style->fields & FIELD_ADDR)
		append_data_address(worker, frames, item, sample, out);
	if (style->dimension_count) {
		append_labels(script, style, FIELD_AFTER_ADDRESS, &seen, out);
		append_labels(script, style, FIELD_BEFORE_CODE, &seen, out);
	}
	if (style->shows_stack) {
		buffer_append_string(out, "\n");
		frame_printer_stack(frames, &found->stack, out);
		// Parsers skip a comment, unless a file starts with it. A made-up frame would split
		// their graphs.
		if (found->stack.end == STACK_STITCHED)
			buffer_append_string(out, "# stitched\n");
	} else if (style->fields & FIELD_IP) {
		buffer_append_string(out, " ");
		frame_printer_address(frames, found->leaf, sample->ip, true, out);
	}
	append_machine_state(script, worker, item, sample, out);
	if (style->fields & INSTRUCTION_FIELDS)
		instruction_texts_append(&worker->instructions, style->fields, found->leaf,
					 sample->ip, out);
	if (style->dimension_count)
		append_labels(script, style, FIELD_AT_END, &seen, out);
	buffer_append_string(out, "\n");
	if (style->fields & FIELD_SRCCODE)
		source_mark(script->sources, &worker->source_marker, found->leaf,
			    sample->origin.tid, out);
}

static bool is_printed(const struct script_options *options, const struct event *event)
{
	return !options->only_event || strcmp(options->only_event, event->name) == 0;
}

static void append_other_record(const struct script *script, struct script_worker *worker,
				const struct chunk_item *item, struct buffer *out)
{
	struct origin origin;
	if (!(script->options->shown_records >> item->record->type & 1) ||
	    !is_printed(script->options, item->event) ||
	    !origin_decode(item->layout, item->record, &origin))
		return;
	const struct event_style *style = &script->styles[item->event->index];
	append_origin(style, item, &origin, out);
	append_time(script, worker, style, origin.time, out);
	record_text_append(out, item->record);
	buffer_append_string(out, "\n");
}

// Only once it gets a chunk: with many workers, most may never.
static void start_worker(const struct script *script, unsigned index)
{
	struct script_worker *worker = &script->workers[index];
	worker->selector = selector_create(script->selection, index);
	observer_init(&worker->observer, script->recording, script->cache,
		      selector_unwinder(worker->selector));
	worker->instructions.cache = script->cache;
	worker->frames = g_new0(struct frame_printer, script->frame_texts->len);
	for (size_t style = 0; style < script->frame_texts->len; style++)
		worker->frames[style].texts = script->frame_texts->pdata[style];
}

static void consume(struct sink *sink, unsigned index, const struct chunk *chunk,
		    struct buffer *out)
{
	const struct script *script = CONTAINER_OF(sink, struct script, sink);
	struct script_worker *worker = &script->workers[index];
	if (!worker->selector)
		start_worker(script, index);
	observer_enter_chunk(&worker->observer, chunk);
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		if (!item.event) {
			if (script->options->shows_rounds &&
			    item.record->type == RECORD_FINISHED_ROUND)
				buffer_append_string(out, "PERF_RECORD_FINISHED_ROUND\n");
			continue;
		}
		const struct event_style *style = &script->styles[item.event->index];
		struct selected_sample found;
		if (item.record->type != PERF_RECORD_SAMPLE)
			append_other_record(script, worker, &item, out);
		else if ((style->fields || style->dimension_count) &&
			 selector_accept(worker->selector, &item, style->shows_stack, &found) ==
				 VERDICT_ADMITTED)
			append_sample(script, worker, &item, &found, out);
	}
	script_clock_seal(&worker->clock, out);
}

static struct error *write_piece(void *context, const uint8_t *text, size_t size)
{
	const struct script *script = context;
	return script->sources ? source_writer_write(script->sources, text, size, script->to)
			       : destination_write(script->to, text, size);
}

static struct error *write_text(struct sink *sink, const struct buffer *out)
{
	struct script *script = CONTAINER_OF(sink, struct script, sink);
	return script_clock_write(script->options->time, &script->time_zero, out, write_piece,
				  script);
}

static bool may_show_stack(const struct event_list *events, const struct event *event,
			   const struct script_options *options)
{
	// A counter that its leader reads has the leader's samples.
	const struct event *leader = &events->all.items[event->leader];
	bool has_stacks = event_has_stacks(event) ||
			  (event_has(leader, PERF_SAMPLE_READ) && event_has_stacks(leader));
	return has_stacks && !options->hides_stacks;
}

unsigned script_fields_shown(const struct recording *recording,
			     const struct script_options *options)
{
	const struct event_list *events = &recording->events;
	unsigned fields = 0;
	for (size_t i = 0; i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		bool shows_stack = may_show_stack(events, event, options);
		fields |= field_choice_for(&options->fields, event, shows_stack).flags;
	}
	return fields;
}

// Events whose frames look the same share their texts.
static size_t choose_frame_style(struct script *script, size_t event)
{
	unsigned fields = script->styles[event].fields & FRAME_FIELDS;
	for (size_t earlier = 0; earlier < event; earlier++)
		if ((script->styles[earlier].fields & FRAME_FIELDS) == fields)
			return script->styles[earlier].frame_style;
	const struct frame_style style = { fields, script->options->full_source_path,
					   script->options->selection.filter,
					   script->options->last_frames,
					   script->options->shows_kernel_paths };
	g_ptr_array_add(script->frame_texts, frame_texts_create(script->cache, &style));
	return script->frame_texts->len - 1;
}

static struct error *make_style(struct script *script, const struct event *event, size_t name_width)
{
	bool shows_stack = may_show_stack(&script->recording->events, event, script->options);
	struct field_set fields = field_choice_for(&script->options->fields, event, shows_stack);
	if (!is_printed(script->options, event))
		fields = (struct field_set){ 0 };
	struct bound_dimension *bound =
		ARENA_NEW(&script->arena, struct bound_dimension, fields.dimensions.count);
	g_autofree char *name = text_printable(event->name);
	g_autofree char *padded = g_strdup_printf("%*s: ", (int)name_width, name);
	script->styles[event->index] = (struct event_style){
		.fields = fields.flags,
		.dimensions = bound,
		.dimension_count = fields.dimensions.count,
		.shows_stack = shows_stack && (fields.flags & FIELD_IP),
		.event_text = { (const uint8_t *)arena_strdup(&script->arena, padded),
				strlen(padded) },
	};
	script->styles[event->index].frame_style = choose_frame_style(script, event->index);
	struct error *err = NULL;
	FOR_EACH_DIMENSION (row, &fields.dimensions)
		err = err ?: dimension_bind(row, script->recording, &script->arena, bound++);
	return err;
}

static struct error *make_styles(struct script *script)
{
	const struct event_list *events = &script->recording->events;
	size_t name_width = 0;
	for (size_t i = 0; i < events->all.count; i++)
		if (!event_is_dummy(&events->all.items[i]))
			name_width = MAX(name_width, strlen(events->all.items[i].name));
	script->styles = ARENA_NEW(&script->arena, struct event_style, events->all.count);
	script->frame_texts = g_ptr_array_new_with_free_func((GDestroyNotify)frame_texts_destroy);
	struct error *err = NULL;
	for (size_t i = 0; !err && i < events->all.count; i++)
		err = make_style(script, &events->all.items[i], name_width);
	return err;
}

static void script_deinit(struct script *script)
{
	for (unsigned i = 0; i < pool_size(script->recording->run->pool); i++) {
		if (!script->workers[i].selector)
			continue;
		for (size_t style = 0; style < script->frame_texts->len; style++)
			frame_printer_deinit(&script->workers[i].frames[style]);
		observer_deinit(&script->workers[i].observer);
		trace_texts_deinit(&script->workers[i].traces);
		instruction_texts_deinit(&script->workers[i].instructions);
		g_free(script->workers[i].source_marker.by_site_id.items);
		g_free(script->workers[i].line_starts.slots);
		g_free(script->workers[i].frames);
		g_free(script->workers[i].clock.blanks.items);
	}
	g_free(script->workers);
	g_clear_pointer(&script->sources, source_writer_destroy);
	g_ptr_array_unref(script->frame_texts);
	arena_deinit(&script->arena);
}

struct error *script_write(struct recording *recording, struct symcache *cache,
			   const struct script_options *options, struct destination to)
{
	SCOPED(selection_destroy) struct selection *selection = NULL;
	unsigned fields = script_fields_shown(recording, options);
	const struct wall_clock clock = wall_clock_of(recording);
	struct error *err = field_choice_check(&options->fields, &recording->events);
	if (!err && fields & FIELD_TOD && !clock.is_recorded)
		err = error_format("it has no clock data for the field 'tod': record with -k mono");
	err = error_wrap(err, "cannot print %s", recording->name);
	struct selection_options selecting = options->selection;
	selecting.skips_leaves = !(fields & (FIELD_IP | FIELD_SRCCODE | INSTRUCTION_FIELDS));
	err = err ?: selection_create(recording, cache, &selecting, &selection);
	if (err)
		return err;
	struct script script = {
		.sink = { .order = options->shows_rounds ? CHUNKS_IN_FILE_ORDER
							 : CHUNKS_IN_TIME_ORDER,
			  .consume = consume,
			  .write = write_text },
		.recording = recording,
		.options = options,
		.cache = cache,
		.selection = selection,
		.to = to,
		.workers = pages_alloc_zeroed(pool_size(recording->run->pool) *
					      sizeof(struct script_worker)),
		.time_of_day = (uint64_t)(clock.wall_ns - clock.least),
		.sources = fields & FIELD_SRCCODE ? source_writer_create(cache) : NULL,
	};
	err = make_styles(&script);
	err = err ?: pipeline_run(recording, &script.sink, options->progress);
	struct unwind_counts counts = selection_counts(selection);
	unwind_counts_report(&counts, recording->run);
	symcache_flush_warnings(cache);
	timings_end_pass(recording->run->timings, "samples");
	script_deinit(&script);
	return err;
}
