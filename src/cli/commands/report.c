// `fastreport report`: where the time went, by rows and their call graphs.
#include <unistd.h>

#include "cli/commands/browse.h"
#include "cli/commands/inspect.h"
#include "cli/commands/live_browser.h"
#include "cli/invocation/command.h"
#include "cli/invocation/pager.h"
#include "cli/options/config.h"
#include "cli/options/listing_options.h"
#include "cli/options/report_options.h"
#include "cli/process/progress_bar.h"
#include "ingest/open_recording.h"
#include "output/destination.h"
#include "output/inspect/header_text.h"
#include "output/inspect/thread_counts.h"
#include "output/report/block_cycles.h"

enum view {
	VIEW_UNSAID,
	VIEW_TEXT,
	VIEW_BROWSER
};

static struct {
	int view, header, header_only, extended_header, stats, tasks, mappings, dump;
	int total_cycles, threads;
	char *pretty;
} typed;

static void keep_header(void *preface, const struct recording *recording)
{
	header_text_append(preface, recording, typed.extended_header);
}

static struct error *write_text(const struct invocation *call, struct report *report,
				struct buffer *preface)
{
	if (!typed.header && !report->options.is_quiet)
		buffer_append_string(preface, "# To see the recording's header, use "
					      "--header or --header-only.\n#\n");
	report_hoist_columns(report, call->request->filter, preface);
	pager_start("report");
	struct error *err = write_fully(STDOUT_FILENO, preface->data, preface->size);
	err = err ?: report_write(call->run, report->profile, &report->options, STDOUT_FILENO);
	return error_wrap(err, "cannot write the report");
}

static struct error *count_threads(const struct invocation *call, struct buffer *out)
{
	static const char *const layouts[] = {
		[COUNTS_BY_THREAD] = "normal", [COUNTS_BY_LINE] = "raw", NULL
	};
	unsigned layout = COUNTS_BY_THREAD;
	struct error *err = option_choice("--pretty", typed.pretty, layouts, &layout);
	if (err || !typed.threads)
		return err;
	SCOPED(recording_destroy) struct recording *recording = NULL;
	return open_only_recording(call, &recording)
		       ?: thread_counts_append(recording, "--threads", layout, out);
}

static struct error *show_text(const struct invocation *call)
{
	struct buffer preface = { 0 }, threads = { 0 };
	const struct view_needs needs = { .on_recording = typed.header ? keep_header : NULL,
					  .context = &preface };
	struct report report;
	struct error *err = count_threads(call, &threads);
	err = err ?: report_options_load(call->loader, REPORT_AS_TEXT, &needs, &report);
	err = err ?: write_text(call, &report, &preface);
	err = err ?: destination_write(STANDARD_OUTPUT, threads.data, threads.size);
	buffer_deinit(&preface);
	buffer_deinit(&threads);
	return err;
}

static struct error *show_cycles(const struct invocation *call)
{
	struct report_request request;
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err = report_options_resolve(call->loader, REPORT_AS_TEXT,
						   &(struct view_needs){ 0 }, &request);
	err = err ?: open_only_recording(call, &recording);
	if (err)
		return err;
	struct buffer text = { 0 };
	if (typed.header)
		keep_header(&text, recording);
	const struct selection_options selection = request_selection(call->request);
	err = block_cycles_append(recording, loader_symcache(call->loader, DETAIL_ALL), &selection,
				  &request.options, progress_bar_start(), &text);
	progress_bar_erase();
	if (err) {
		buffer_deinit(&text);
		return err;
	}
	pager_start("report");
	return destination_drain(STANDARD_OUTPUT, &text);
}

static struct error *show_browser(const struct invocation *call)
{
	struct report_request request;
	SCOPED(live_browser_destroy) struct live_browser *live = NULL;
	struct error *err = report_options_resolve(call->loader, REPORT_IN_BROWSER,
						   &(struct view_needs){ 0 }, &request);
	err = err ?: live_browser_create(call, &request, false, &live);
	if (err)
		return err;
	request.needs.follower = live_browser_follower(live);
	struct report report;
	err = report_load(call->loader, &request, &report);
	if (live_browser_has_started(live)) {
		if (!err)
			live_browser_conclude(live, report.profile);
		return live_browser_wait(live, err);
	}
	if (err)
		return err;
	const struct browser_options options = browser_options_of(&report.options);
	return browse_profile(call, report.profile, &options);
}

static enum inspection_kind inspection_kind(void)
{
	if (typed.header_only)
		return INSPECT_NOTHING_MORE;
	if (typed.stats)
		return INSPECT_STATS;
	if (typed.tasks || typed.mappings)
		return typed.mappings ? INSPECT_MAPPINGS : INSPECT_TASKS;
	return INSPECT_RECORDS;
}

static struct error *show_recording(const struct invocation *call)
{
	if (typed.stats && (typed.tasks || typed.mappings))
		return error_usage("--stats cannot be used with %s; leave one out",
				   typed.mappings ? "--mmaps" : "--tasks");
	return inspect(call, &(struct inspection){ "report", typed.header || typed.header_only,
						   typed.extended_header, inspection_kind() });
}

static struct error *run_report(const struct invocation *call)
{
	if (typed.header_only || typed.stats || typed.tasks || typed.mappings || typed.dump)
		return show_recording(call);
	if (typed.total_cycles)
		return show_cycles(call);
	bool likes_browser = typed.view != VIEW_TEXT && !typed.header && !typed.threads &&
			     !report_options_need_text();
	struct error *err = typed.view == VIEW_UNSAID && likes_browser
				    ? config_boolean("tui.report", &likes_browser)
				    : NULL;
	if (err)
		return err;
	return likes_browser && browser_is_possible() ? show_browser(call) : show_text(call);
}

#define RARE_FLAG(name, letter, field, value, help)                                                \
	{                                                                                          \
		name, letter, POPT_ARG_VAL | POPT_ARGFLAG_DOC_HIDDEN, &typed.field, value, help,   \
			NULL                                                                       \
	}

static const struct poptOption view_option_table[] = {
	{ "stdio", 0, POPT_ARG_VAL, &typed.view, VIEW_TEXT, "text, even on a terminal", NULL },
	RARE_FLAG("tui", 0, view, VIEW_BROWSER, "the browser on a terminal (the default)"),
	RARE_FLAG("header", 0, header, true, "start with the recording's header"),
	RARE_FLAG("header-only", 0, header_only, true, "print only the header"),
	RARE_FLAG("show-info", 'I', extended_header, true,
		  "add the machine's topology to the header"),
	RARE_FLAG("stats", 0, stats, true, "count the records of each type"),
	RARE_FLAG("tasks", 0, tasks, true, "list the threads, each below its parent"),
	RARE_FLAG("mmaps", 0, mappings, true, "list the threads with their mappings"),
	RARE_FLAG("total-cycles", 0, total_cycles, true,
		  "list the blocks between branches by their cycles"),
	RARE_FLAG("threads", 'T', threads, true,
		  "end with each thread's counts, from perf record -s"),
	{ "pretty", 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, &typed.pretty, 0,
	  "the layout of those", "normal|raw" },
	RARE_FLAG("dump-raw-trace", 'D', dump, true, "print every record"),
	POPT_TABLEEND,
};

static const struct poptOption options[] = {
	ROW_OPTIONS,	 LAYOUT_OPTIONS, OPTION_GROUP(view_option_table, NULL),
	PROFILE_OPTIONS, SWITCH_OPTIONS, REPORT_FILTER_OPTIONS,
	LISTING_OPTIONS, POPT_TABLEEND,
};

static const struct command command = {
	.name = "report",
	.summary = "show where the time went, with call graphs",
	.examples =
		(const char *const[]){ "fastreport report --no-children",
				       "fastreport report -s dso,srcline -g none --percent-limit 1",
				       "fastreport report --callers malloc", NULL },
	.options = options,
	.unsupported_flags = "--gtk --itrace --samples "
			     "--show-ref-call-graph",
	.idle_flags =
		"-m --modules --addr2line= --addr2line-style= --demangle-kernel --disable-order "
		"--objdump= --unwind-style=",
	.run = run_report,
};
REGISTER_COMMAND(command);
