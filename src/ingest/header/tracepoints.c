#include "ingest/header/tracepoints.h"

#include <pthread.h>

#include "ingest/format/format_trial.h"

struct parsed_format {
	bool was_tried;
	struct tep_event *event; // NULL if the format cannot be used.
};

struct tracepoint_formatter {
	const struct recording *recording;
	kernel_function_namer *namer;
	void *context;

	// These are made at first use.
	struct tep_handle *tep;
	struct parsed_format *formats; // By the index of the event.
	uint8_t *padded;
	struct trace_seq text;
};

// Guards libtraceevent's parser and log level, which are global, and the formats' verdicts.
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

struct tracepoint_formatter *tracepoint_formatter_create(const struct recording *recording,
							 kernel_function_namer *namer,
							 void *context)
{
	struct tracepoint_formatter *formatter = g_new0(struct tracepoint_formatter, 1);
	formatter->recording = recording;
	formatter->namer = namer;
	formatter->context = context;
	return formatter;
}

void tracepoint_formatter_destroy(struct tracepoint_formatter *formatter)
{
	if (formatter->tep) {
		tep_free(formatter->tep);
		trace_seq_destroy(&formatter->text);
	}
	g_free(formatter->formats);
	g_free(formatter->padded);
	g_free(formatter);
}

static char *name_function(void *data, unsigned long long *address, char **module)
{
	struct tracepoint_formatter *formatter = data;
	uint64_t start = *address;
	const char *name = formatter->namer(formatter->context, *address, &start);
	*address = start;
	*module = NULL;
	return (char *)name;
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
	if (formatter->namer)
		tep_set_function_resolver(formatter->tep, name_function, formatter);
	struct bytes strings = recording->tracing.printk_formats;
	g_autofree char *text = g_strndup((const char *)strings.data, strings.size);
	if (text)
		tep_parse_printk_formats(formatter->tep, text);
	formatter->formats = g_new0(struct parsed_format, recording->events.all.count);
	formatter->padded = g_malloc0(PADDED_SAMPLE_SIZE);
	trace_seq_init(&formatter->text);
}

static void parse_format(struct tracepoint_formatter *formatter, const struct event *event)
{
	const struct trace_format *format = event->trace_format;
	pthread_mutex_lock(&parser_lock);
	if (!formatter->tep)
		set_up(formatter);
	if (format->verdict == FORMAT_UNTRIED)
		format_trial_run(&formatter->recording->events, formatter->tep);
	struct tep_event *parsed =
		format->verdict == FORMAT_UNUSABLE ? NULL : format_parse(formatter->tep, format);
	if (parsed && format->verdict == FORMAT_FIELDS_ONLY)
		parsed->flags |= TEP_EVENT_FL_PRINTRAW;
	pthread_mutex_unlock(&parser_lock);
	if (!parsed)
		warnings_add(formatter->recording->run->warnings, WARNING_NOTICE,
			     "%s: the fields of %s are not shown, as its format is not understood",
			     formatter->recording->name, event->name);
	formatter->formats[event->index] = (struct parsed_format){ true, parsed };
}

const char *tracepoint_format(struct tracepoint_formatter *formatter, const struct event *event,
			      const struct sample *sample)
{
	if (!event->trace_format || !sample->raw.size)
		return NULL;
	if (!formatter->tep || !formatter->formats[event->index].was_tried)
		parse_format(formatter, event);
	struct tep_event *parsed = formatter->formats[event->index].event;
	if (!parsed)
		return NULL;
	struct tep_record record = {
		.cpu = (int)sample->origin.cpu,
		.size = (int)sample->raw.size,
		.data = memcpy(formatter->padded, sample->raw.data, sample->raw.size),
	};
	// In a group that is read together, the fields are the leader's alone.
	bool is_its_own = tep_data_type(formatter->tep, &record) == parsed->id;
	trace_seq_reset(&formatter->text);
	if (is_its_own)
		tep_print_event(formatter->tep, &formatter->text, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&formatter->text);
	memset(formatter->padded, 0, sample->raw.size);
	return is_its_own && formatter->text.state == TRACE_SEQ__GOOD ? formatter->text.buffer
								      : NULL;
}
