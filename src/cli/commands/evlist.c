// `fastreport evlist`: the events of a recording.
#include "cli/invocation/command.h"
#include "ingest/open_recording.h"
#include "output/destination.h"
#include "output/inspect/event_list_text.h"

static struct {
	int frequency, attrs, groups, fields;
} typed;

static const struct poptOption options[] = {
	{ "freq", 'F', POPT_ARG_NONE, &typed.frequency, 0, "add the frequency or period", NULL },
	{ "verbose", 'v', POPT_ARG_NONE, &typed.attrs, 0, "add all that was asked of the kernel",
	  NULL },
	{ "trace-fields", 0, POPT_ARG_NONE, &typed.fields, 0, "add the fields of tracepoints",
	  NULL },
	{ "group", 'g', POPT_ARG_NONE, &typed.groups, 0, "one line for each group", NULL },
	COMMON_OPTIONS,
	POPT_TABLEEND,
};

static struct error *run(const struct invocation *call)
{
	if (typed.groups && (typed.frequency || typed.attrs))
		return error_usage("--group cannot be used with %s; leave one out",
				   typed.attrs ? "--verbose" : "--freq");
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err = open_only_recording(call, &recording);
	if (err)
		return err;
	const struct event_list_style style = {
		.shows_groups = typed.groups,
		.shows_attrs = typed.attrs,
		.shows_frequency = typed.frequency,
		.shows_fields = typed.fields,
	};
	struct buffer text = { 0 };
	event_list_text_append(&text, &recording->events, &style);
	return destination_drain(STANDARD_OUTPUT, &text);
}

static const struct command command = {
	.name = "evlist",
	.summary = "list a recording's events",
	.examples = (const char *const[]){ "fastreport evlist -F",
					   "fastreport evlist --trace-fields", NULL },
	.options = options,
	.run = run,
};
REGISTER_COMMAND(command);
