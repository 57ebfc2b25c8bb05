// fastreport waits: where threads waited, and for whom.
#include "load/views/waits.h"

#include "cli/invocation/command.h"
#include "cli/invocation/pager.h"
#include "output/destination.h"

#define USUAL_LIMIT 5
#define USUAL_JSON_LIMIT 100

static struct {
	char *limit;
	int wants_json;
} typed;

static const struct poptOption options[] = {
	{ "limit", 'n', POPT_ARG_STRING, &typed.limit, 0,
	  "this many waits in each list (default: 5; in JSON, 100)", "N" },
	{ "json", 0, POPT_ARG_NONE, &typed.wants_json, 0, "print JSON, for scripts", NULL },
	COMMON_OPTIONS,
	OPTION_GROUP(input_option_table, "Many inputs:"),
	FILTER_OPTIONS,
	SYMBOL_OPTIONS,
	POPT_TABLEEND,
};

static struct error *run(const struct invocation *call)
{
	guint64 limit = typed.wants_json ? USUAL_JSON_LIMIT : USUAL_LIMIT;
	if (typed.limit && !g_ascii_string_to_unsigned(typed.limit, 10, 1, G_MAXINT, &limit, NULL))
		return error_usage("--limit needs a number above 0, not '%s'", typed.limit);
	const struct waits_request request = { (size_t)limit, typed.wants_json };
	struct buffer text = { 0 };
	struct error *err = waits_describe(call->loader, &request, &text);
	if (err)
		return err;
	pager_start("waits");
	return destination_drain(STANDARD_OUTPUT, &text);
}

static const struct command command = {
	.name = "waits",
	.summary = "say where threads waited, and for whom",
	.examples =
		(const char *const[]){
			"fastreport waits -i perf.data",
			"fastreport waits --json | jq '.waits[0].stack'",
			NULL,
		},
	.options = options,
	.run = run,
};
REGISTER_COMMAND(command);
