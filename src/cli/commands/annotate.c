// fastreport annotate: where in a function the samples fell.
#include <unistd.h>

#include "cli/commands/browse.h"
#include "cli/invocation/command.h"
#include "cli/invocation/pager.h"
#include "cli/options/colour_option.h"
#include "cli/options/config.h"
#include "cli/options/listing_options.h"
#include "cli/options/suggest.h"
#include "load/views/annotate.h"
#include "load/views/data_types.h"
#include "output/destination.h"

enum interface {
	INTERFACE_DEFAULT,
	INTERFACE_TEXT,
	INTERFACE_BROWSER,
};

static struct {
	char *symbol, *percent_limit, *data_type;
	int grouping, interface, column, summary, full_paths, skip_missing, quiet;
} typed;

static const struct poptOption options[] = {
	{ "symbol", 's', POPT_ARG_STRING, &typed.symbol, 0,
	  "the function; default: all with samples", "NAME" },
	{ "data-type", 0, POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, &typed.data_type, 0,
	  "list data types and their members, not code", "TYPE" },
	{ "stdio", 0, POPT_ARG_VAL, &typed.interface, INTERFACE_TEXT, "text, even on a terminal",
	  NULL },
	{ "stdio2", 0, POPT_ARG_VAL | POPT_ARGFLAG_DOC_HIDDEN, &typed.interface, INTERFACE_TEXT,
	  "the same as --stdio", NULL },
	{ "tui", 0, POPT_ARG_VAL, &typed.interface, INTERFACE_BROWSER,
	  "the browser (the default on a terminal)", NULL },
	{ "show-nr-samples", 'n', POPT_ARG_VAL, &typed.column, COLUMN_SAMPLES,
	  "show samples, not percentages", NULL },
	{ "show-total-period", 0, POPT_ARG_VAL, &typed.column, COLUMN_PERIOD,
	  "show periods, not percentages", NULL },
	{ "print-line", 'l', POPT_ARG_NONE, &typed.summary, 0,
	  "start with the hottest source lines", NULL },
	{ "full-paths", 'P', POPT_ARG_NONE, &typed.full_paths, 0, "do not shorten paths", NULL },
	{ "percent-limit", 0, POPT_ARG_STRING, &typed.percent_limit, 0,
	  "leave out functions below this share", "PERCENT" },
	{ "skip-missing", 0, POPT_ARG_NONE, &typed.skip_missing, 0,
	  "do not fail if no function's code is found", NULL },
	{ "skip-empty", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, NULL, 0,
	  "leave out events without samples (always)", NULL },
	{ "group", 0, POPT_ARG_VAL | POPT_ARGFLAG_DOC_HIDDEN, &typed.grouping, GROUP_ALL,
	  "a column for each event, in one listing", NULL },
	{ "no-group", 0, POPT_ARG_VAL | POPT_ARGFLAG_DOC_HIDDEN, &typed.grouping, GROUP_NONE,
	  "give each event of a group its own listing", NULL },
	{ "quiet", 'q', POPT_ARG_NONE, &typed.quiet, 0, "no warnings", NULL },
	COLOUR_OPTION,
	LISTING_OPTIONS,
	PROFILE_OPTIONS,
	POPT_TABLEEND,
};

static struct error *resolve_request(const struct invocation *call, struct annotate_request *ret)
{
	*ret = (struct annotate_request){ .symbol = typed.symbol ?: call->arguments[0],
					  .grouping = typed.grouping };
	if (call->arguments[0] && (typed.symbol || call->arguments[1]))
		return error_usage("annotate takes one symbol; a recording is named with -i FILE");
	bool likes_browser = true;
	struct error *err =
		option_percent("--percent-limit", typed.percent_limit, &ret->least_percent);
	err = err ?: config_boolean("tui.annotate", &likes_browser);
	ret->is_for_browser =
		(typed.interface ? typed.interface == INTERFACE_BROWSER : likes_browser) &&
		typed.grouping != GROUP_ALL && browser_is_possible();
	return err;
}

static struct error *nothing_to_list(const struct annotate_view *view,
				     const struct annotate_request *request)
{
	if (!request->symbol || request->least_percent)
		return error_format("no function with a name has %ssamples",
				    request->least_percent ? "enough " : "");
	struct suggestion suggestion = { .typed = request->symbol };
	for (unsigned i = 0; i < view->hits->len; i++) {
		const GArray *functions = ((struct hits *)view->hits->pdata[i])->functions;
		for (unsigned j = 0; j < functions->len; j++)
			suggestion_consider(&suggestion,
					    g_array_index(functions, struct hot_function, j).name);
	}
	if (!suggestion.best && g_str_has_suffix(request->symbol, ".data"))
		return error_format("no sample fell in '%s'; a recording is named with -i FILE",
				    request->symbol);
	if (suggestion.best)
		return error_format("no sample fell in '%s'; did you mean '%s'?", request->symbol,
				    suggestion.best);
	return error_format(
		"no sample fell in '%s'; 'fastreport --no-children' lists the functions",
		request->symbol);
}

static struct error *browse(const struct invocation *call, const struct annotate_request *request,
			    const struct chosen_function *first)
{
	const struct profile *profile = first->hits->profile;
	const struct profile_location *place = first->function->hits->location;
	const struct browser_options browser_options = {
		.query = { .event = first->hits->event - profile->events,
			   .keys = key_list_of("dso,symbol") },
		.least_percent = request->least_percent,
		.listing_column = typed.column,
		.annotated = &(struct profile_function){ place->module,
							 request->symbol ?: first->function->name,
							 .offset = place->offset },
	};
	return browse_profile(call, profile, &browser_options);
}

static struct error *list_data_types(const struct invocation *call,
				     const struct annotate_request *request)
{
	const struct data_types_request types = {
		.symbol = request->symbol,
		.type = strcmp(typed.data_type, "*") == 0 ? NULL : typed.data_type,
		.least_percent = request->least_percent,
		.column = typed.column,
	};
	struct buffer text = { 0 };
	struct error *err = data_types_view_append(call->loader, &types, &text);
	if (err)
		return err;
	pager_start("annotate");
	return destination_drain(STANDARD_OUTPUT, &text);
}

static struct error *run_annotate(const struct invocation *call)
{
	message_set_quiet(typed.quiet);
	struct annotate_request request;
	struct annotator annotator;
	struct annotation_options layout = { .with_summary = typed.summary };
	struct annotate_view view;
	struct error *err = resolve_request(call, &request);
	if (typed.data_type)
		return err ?: list_data_types(call, &request);
	err = err ?: colour_option_resolve(&layout.in_colour);
	err = err ?: listing_options_resolve(call->loader, &annotator, &layout.style);
	err = err ?: annotate_view_load(call->loader, &request, &view);
	if (err)
		return err;
	if (!view.chosen->len)
		return nothing_to_list(&view, &request);

	const struct chosen_function *first = NULL;
	err = annotate_view_first(&view, &annotator, &first);
	if (err && !typed.skip_missing)
		return err;
	if (!err && request.is_for_browser)
		return browse(call, &request, first);
	g_clear_pointer(&err, error_destroy);
	layout.style.column = typed.column;
	layout.style.full_paths = typed.full_paths;
	pager_start("annotate");
	return error_wrap(annotate_view_write(&view, &annotator, &layout, STDOUT_FILENO),
			  "cannot write the listing");
}

static const struct command annotate_command = {
	.name = "annotate",
	.summary = "a function's instructions and source lines, with their samples",
	.arguments = "[SYMBOL]",
	.examples =
		(const char *const[]){ "fastreport annotate parse_number",
				       "fastreport annotate --stdio -l -M intel --percent-limit 5",
				       NULL },
	.options = options,
	.unsupported_flags = "-D --dump-raw-trace --gtk --insn-stat --itrace --type-stat",
	.idle_flags = "-m --modules -v --verbose --addr2line= --demangle-kernel --objdump=",
	.run = run_annotate,
};
REGISTER_COMMAND(annotate_command);
