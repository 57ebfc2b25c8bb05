// fastreport annotate: where in a function the samples fell.
#include <unistd.h>

#include "cli/command.h"
#include "cli/commands/browse.h"
#include "cli/options/colour_option.h"
#include "cli/options/config.h"
#include "cli/options/listing_options.h"
#include "cli/options/suggest.h"
#include "cli/process/pager.h"
#include "output/annotation.h"
#include "output/text/pieces.h"

enum interface {
	INTERFACE_DEFAULT,
	INTERFACE_TEXT,
	INTERFACE_BROWSER,
};

static struct {
	char *symbol, *percent_limit;
	int interface, column, summary, full_paths, skip_missing, quiet;
} typed;

static const struct poptOption options[] = {
	{ "symbol", 's', POPT_ARG_STRING, &typed.symbol, 0,
	  "the function; default: all with samples", "NAME" },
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
	{ "quiet", 'q', POPT_ARG_NONE, &typed.quiet, 0, "no warnings", NULL },
	COLOUR_OPTION,
	LISTING_OPTIONS,
	PROFILE_OPTIONS,
	POPT_TABLEEND,
};

struct request {
	const char *symbol; // NULL for all.
	double least_percent;
	bool in_browser, in_colour;
};

static struct error *resolve_request(const struct session *session, struct request *ret)
{
	*ret = (struct request){ .symbol = typed.symbol ?: session->arguments[0] };
	if (session->arguments[0] && (typed.symbol || session->arguments[1]))
		return error_usage("annotate takes one symbol; a recording is named with -i FILE");
	bool likes_browser = true;
	struct error *err = colour_option_resolve(&ret->in_colour);
	err = err ?: option_percent("--percent-limit", typed.percent_limit, &ret->least_percent);
	err = err ?: config_boolean("tui.annotate", &likes_browser);
	ret->in_browser =
		(typed.interface ? typed.interface == INTERFACE_BROWSER : likes_browser) &&
		browser_is_possible();
	return err;
}

// One function to list.
struct job {
	const struct hits *hits;
	const struct hot_function *function;
};

struct work {
	struct session *session;
	GPtrArray *hits; // Of struct hits, one for each event.
	GArray *jobs;	 // Of struct job.
	struct annotator annotator;
	struct annotation_options options;
};

static const struct job *job_at(const struct work *work, size_t index)
{
	return &g_array_index(work->jobs, struct job, index);
}

static void add_jobs(struct work *work, const struct request *request, enum name_match match)
{
	for (unsigned i = 0; i < work->hits->len; i++) {
		const struct hits *hits = work->hits->pdata[i];
		for (unsigned j = 0; j < hits->functions->len; j++) {
			struct job job = { hits, &g_array_index(hits->functions,
								struct hot_function, j) };
			double share = percent_of(job.function->tally.period, hits->event->period);
			if (share >= request->least_percent &&
			    (!request->symbol ||
			     hot_function_answers_to(hits, job.function, request->symbol, match)))
				g_array_append_val(work->jobs, job);
		}
	}
}

static struct error *nothing_to_list(const struct work *work, const struct request *request)
{
	if (!request->symbol || request->least_percent)
		return error_format("no function with a name has %ssamples",
				    request->least_percent ? "enough " : "");
	struct suggestion suggestion = { .typed = request->symbol };
	for (unsigned i = 0; i < work->hits->len; i++) {
		const GArray *functions = ((struct hits *)work->hits->pdata[i])->functions;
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

static struct error *list(const struct work *work, const struct job *job, struct listing **ret)
{
	const struct profile_location *place = job->function->hits->location;
	return listing_create(&work->annotator, job->hits, place->module, place->offset, ret);
}

// Finds the first function whose code is at hand.
static struct error *find_listable(const struct work *work, const struct job **ret)
{
	SCOPED(error_destroy) struct error *first_error = NULL;
	for (unsigned i = 0; i < work->jobs->len; i++) {
		SCOPED(listing_destroy) struct listing *listing = NULL;
		SCOPED(error_destroy) struct error *err = list(work, job_at(work, i), &listing);
		*ret = job_at(work, i);
		if (!err)
			return NULL;
		first_error = first_error ?: TAKE(err);
	}
	return error_wrap(TAKE(first_error), "cannot annotate %s", job_at(work, 0)->function->name);
}

static void write_listing(void *context, size_t index, struct buffer *out)
{
	const struct work *work = context;
	struct warnings *warnings = work->session->run->warnings;
	SCOPED(listing_destroy) struct listing *listing = NULL;
	SCOPED(error_destroy) struct error *err = list(work, job_at(work, index), &listing);
	if (err) {
		warnings_count(warnings, WARNING_NOTICE, 1, "functions left out (%s)",
			       err->message);
		return;
	}
	if (listing->changed_source && !work->options.style.hide_source)
		warnings_add(
			warnings, WARNING_NOTICE,
			"%s is newer than %s, so its lines may not be those that were compiled",
			listing->changed_source, listing->module->short_name);
	annotation_append(out, listing, &work->options);
}

static struct error *write_text(struct work *work, const struct request *request)
{
	work->options.style.column = typed.column;
	work->options.style.full_paths = typed.full_paths;
	work->options.with_summary = typed.summary;
	work->options.in_colour = request->in_colour;
	pager_start("annotate");
	return error_wrap(pieces_write(work->session->run->pool, work->jobs->len, write_listing,
				       work, STDOUT_FILENO),
			  "cannot write the listing");
}

static struct error *browse(struct session *session, const struct request *request,
			    const struct job *first)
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
	return browse_profile(session, profile, &browser_options);
}

static struct error *run_annotate(struct session *session)
{
	session->is_quiet = typed.quiet;
	g_autoptr(GPtrArray) hits = g_ptr_array_new_with_free_func((GDestroyNotify)hits_destroy);
	g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(struct job));
	struct work work = { session, hits, .jobs = jobs };
	struct request request;
	const struct profile *profile;
	struct error *err = resolve_request(session, &request);
	err = err ?: listing_options_resolve(session, &work.annotator, &work.options.style);
	if (err)
		return err;
	const struct profile_request wanted = {
		.needs = NEEDS_SYMBOLS,
		.optional = request.in_browser ? NEEDS_THREADS | NEEDS_HOSTS : 0,
		.detail = DETAIL_ALL,
	};
	err = load_profile(session, NULL, &wanted, &profile);
	if (err)
		return err;
	for (uint32_t i = 0; i < profile->event_count; i++)
		g_ptr_array_add(hits,
				hits_create(profile, i, profile->entries, profile->entry_count));
	add_jobs(&work, &request, MATCH_OWN_NAME);
	if (!jobs->len)
		add_jobs(&work, &request, MATCH_INLINED_NAME);
	if (!jobs->len)
		return nothing_to_list(&work, &request);

	const struct job *first = NULL;
	err = find_listable(&work, &first);
	if (err && !typed.skip_missing)
		return err;
	if (!err && request.in_browser)
		return browse(session, &request, first);
	g_clear_pointer(&err, error_destroy);
	return write_text(&work, &request);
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
	.unsupported_flags = "-D --dump-raw-trace -m --modules -v --verbose --addr2line --asm-raw "
			     "--code-with-type --data-type --demangle-kernel --group --gtk "
			     "--ignore-vmlinux --insn-stat --itrace --objdump --type-stat",
	.run = run_annotate,
};
REGISTER_COMMAND(annotate_command);
