#include "ingest/header/tracepoints.h"

#include <pthread.h>

#include "ingest/format/format_trial.h"

struct compiled_format {
	bool was_tried, has_warned;
	const struct trace_printer *printer; // NULL if the format cannot be used.
};

struct tracepoint_formatter {
	const struct recording *recording;
	struct function_namer namer;

	// These are made at first use.
	struct compiled_format *formats; // By the index of the event.
	struct tep_handle *tep;
	GHashTable *kernel_strings;
	struct arena arena; // Holds the printers.
};

// Guards libtraceevent's parser and log level, which are global, and the formats' verdicts.
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

struct tracepoint_formatter *tracepoint_formatter_create(const struct recording *recording,
							 struct function_namer namer)
{
	struct tracepoint_formatter *formatter = g_new0(struct tracepoint_formatter, 1);
	formatter->recording = recording;
	formatter->namer = namer;
	return formatter;
}

void tracepoint_formatter_destroy(struct tracepoint_formatter *formatter)
{
	g_free(formatter->formats);
	g_clear_pointer(&formatter->tep, tep_free);
	g_clear_pointer(&formatter->kernel_strings, g_hash_table_unref);
	arena_deinit(&formatter->arena);
	g_free(formatter);
}

static void set_up(struct tracepoint_formatter *formatter)
{
	const struct recording *recording = formatter->recording;
	tep_set_loglevel(TEP_LOG_NONE);
	formatter->tep = tep_alloc();
	if (!formatter->tep)
		g_error("failed to allocate a tracepoint parser");
	tep_set_file_bigendian(formatter->tep, recording->tracing.is_big_endian
						       ? TEP_BIG_ENDIAN
						       : TEP_LITTLE_ENDIAN);
	tep_set_long_size(formatter->tep, recording->tracing.long_size);
	formatter->kernel_strings = kernel_strings_parse(recording->tracing.printk_formats);
	formatter->formats = g_new0(struct compiled_format, recording->events.all.count);
}

static void compile_format(struct tracepoint_formatter *formatter, const struct event *event)
{
	const struct trace_format *format = event->trace_format;
	pthread_mutex_lock(&parser_lock);
	if (!formatter->tep)
		set_up(formatter);
	if (format->verdict == FORMAT_UNTRIED)
		format_trial_run(&formatter->recording->events, formatter->tep);
	struct tep_event *parsed =
		format->verdict == FORMAT_SOUND ? format_parse(formatter->tep, format) : NULL;
	pthread_mutex_unlock(&parser_lock);
	struct compiled_format *compiled = &formatter->formats[event->index];
	compiled->was_tried = true;
	if (parsed)
		compiled->printer = trace_printer_compile(
			parsed, &format->fields, formatter->kernel_strings, &formatter->arena);
	if (!compiled->printer)
		warnings_add(formatter->recording->run->warnings, WARNING_NOTICE,
			     "%s: the fields of %s are not shown, as its format is not understood",
			     formatter->recording->name, event->name);
}

// The scan has counted the samples whose fields do not fit. It cannot know that one field is the
// length of another.
static void warn_of_lengths(struct tracepoint_formatter *formatter, const struct event *event,
			    struct bytes raw)
{
	struct compiled_format *compiled = &formatter->formats[event->index];
	if (compiled->has_warned || !trace_fields_fit(&event->trace_format->fields, raw))
		return;
	compiled->has_warned = true;
	warnings_add(formatter->recording->run->warnings, WARNING_DAMAGE,
		     "%s: samples of %s give a length or index that leads outside their record",
		     formatter->recording->name, event->name);
}

// NULL if `raw` cannot be shown.
static const struct trace_printer *printer_for(struct tracepoint_formatter *formatter,
					       const struct event *event, struct bytes raw)
{
	if (!event->trace_format || !trace_data(&event->trace_format->fields, raw).size)
		return NULL;
	if (G_UNLIKELY(!formatter->formats || !formatter->formats[event->index].was_tried))
		compile_format(formatter, event);
	return formatter->formats[event->index].printer;
}

bool tracepoint_append_field(struct tracepoint_formatter *formatter, const struct event *event,
			     struct bytes raw, const struct trace_field *field, bool is_raw,
			     struct buffer *out)
{
	const struct trace_printer *printer = printer_for(formatter, event, raw);
	const struct function_namer *namer = &formatter->namer;
	return printer &&
	       (trace_printer_print_field(printer, raw, field, is_raw, namer, out) ||
		(!is_raw && trace_printer_print_field(printer, raw, field, true, namer, out)));
}

bool tracepoint_append(struct tracepoint_formatter *formatter, const struct event *event,
		       struct bytes raw, struct buffer *out)
{
	const struct trace_printer *printer = printer_for(formatter, event, raw);
	if (!printer)
		return false;
	if (trace_printer_print(printer, raw, &formatter->namer, out))
		return true;
	warn_of_lengths(formatter, event, raw);
	return false;
}
