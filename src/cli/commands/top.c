// `fastreport top`: what is running now, from a perf that we start.
#include <signal.h>
#include <unistd.h>

#include "base/run/input_end.h"
#include "cli/commands/browse.h"
#include "cli/commands/live_browser.h"
#include "cli/invocation/command.h"
#include "cli/options/listing_options.h"
#include "cli/options/report_options.h"
#include "cli/recorder/recorder.h"
#include "cli/recorder/target_options.h"
#include "load/views/top.h"

#define DEFAULT_WINDOW_SECONDS 10
#define MOST_SECONDS 86400
#define LEAST_DELAY 0.1

static struct {
	char *delay, *window;
	int wants_text;
} typed;

// The follower for --stdio.
struct printer {
	struct follower follower;
	const struct invocation *call;
	const struct report_request *request;
	struct recorder *recorder;
};

static enum follower_state printer_state(struct follower *follower)
{
	if (input_end_was_requested()) // The signal may have come to us alone.
		recorder_stop(CONTAINER_OF(follower, struct printer, follower)->recorder);
	return FOLLOWER_READY;
}

static struct error *print_table(struct follower *follower, struct interim *taken)
{
	const struct printer *printer = CONTAINER_OF(follower, struct printer, follower);
	SCOPED(interim_destroy) struct interim *interim = taken;
	if (!interim->is_last && interim->seconds < LEAST_DELAY / 2)
		return NULL;
	struct report report = { .profile = interim->profile };
	g_autofree bool *is_parent G_GNUC_UNUSED = report_fit(printer->request, &report);
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *clock = g_date_time_format(now, "%T");
	g_autofree char *heading =
		g_strdup_printf("# %s, the last %.1f s%s\n", clock, interim->seconds,
				interim->profile->entry_count ? "" : ": no samples");
	struct error *err = write_fully(STDOUT_FILENO, heading, strlen(heading));
	if (!err && interim->profile->entry_count)
		err = report_write(printer->call->run, report.profile, &report.options,
				   STDOUT_FILENO);
	return error_wrap(err, "cannot write the table");
}

static void on_start(void *recorder)
{
	recorder_note_header(recorder);
}

// Starts perf, and does not return before it has ended. The command is told to end too.
static struct error *watch(const struct invocation *call, const struct recorder_request *target,
			   struct recorder *recorder, struct top_request *request)
{
	struct error *err = recorder_start(target, recorder);
	if (err)
		return err;
	request->records = recorder->records;
	request->on_start = on_start;
	request->context = recorder;
	err = recorder_finish(recorder, top_run(call->loader, request));
	workload_signal(&recorder->workload, SIGTERM);
	return err;
}

static struct error *show(const struct invocation *call, struct recorder_request *target,
			  const struct report_request *report, struct top_request *request)
{
	struct recorder recorder;
	if (report->use != REPORT_IN_BROWSER) {
		struct printer printer = {
			{ printer_state, print_table }, call, report, &recorder
		};
		request->needs.follower = &printer.follower;
		return watch(call, target, &recorder, request);
	}
	SCOPED(live_browser_destroy) struct live_browser *live = NULL;
	struct error *err = live_browser_create(call, report, true, &live);
	if (err)
		return err;
	target->streams = STREAMS_OFF_TERMINAL;
	request->needs.follower = live_browser_follower(live);
	request->needs.detail = DETAIL_ALL; // For what the user may save.
	return live_browser_wait(live, watch(call, target, &recorder, request));
}

static struct error *run_top(const struct invocation *call)
{
	reserve_standard_streams();
	struct top_request request = { .interval = G_USEC_PER_SEC,
				       .window = (int64_t)DEFAULT_WINDOW_SECONDS * G_USEC_PER_SEC };
	struct error *err = option_seconds("--delay", typed.delay, LEAST_DELAY, MOST_SECONDS,
					   &request.interval);
	err = err ?: option_seconds("--window", typed.window, 0, MOST_SECONDS, &request.window);
	bool is_text = typed.wants_text || report_options_need_text() || !browser_is_possible();
	struct report_request report;
	report_options_default_to_top(is_text);
	err = err
		      ?: report_options_resolve(call->loader,
						is_text ? REPORT_AS_TEXT : REPORT_IN_BROWSER,
						&(struct view_needs){ 0 }, &report);
	struct recorder_request target;
	err = err ?: target_options_resolve(call->arguments, &target);
	if (err)
		return err;
	request.needs = report_needs(&report);
	if (!recorder_request_has_target(&target))
		target.all_cpus = true;
	g_autoptr(GString) flags = g_string_new(NULL);
	FOR_EACH_DIMENSION (row, &request.needs.required_dimensions)
		if (row->record_flag)
			g_string_append_printf(flags, " %s", row->record_flag);
	g_auto(GStrv) words = g_strsplit(g_strchug(flags->str), " ", 0);
	target.more_words = (const char *const *)words;
	return show(call, &target, &report, &request);
}

static const struct poptOption options[] = {
	TARGET_OPTIONS,
	{ "window", 0, POPT_ARG_STRING, &typed.window, 0,
	  "how much recent time to show (10; 0 is all)", "SECONDS" },
	{ "delay", 'd', POPT_ARG_STRING, &typed.delay, 0, "between two refreshes (1)", "SECONDS" },
	{ "stdio", 0, POPT_ARG_NONE, &typed.wants_text, 0, "print tables, even on a terminal",
	  NULL },
	OPTION_GROUP(row_option_table, "Rows:"),
	OPTION_GROUP(layout_option_table, "Layout:"),
	OPTION_GROUP(name_filter_option_table, "Filters:"),
	OPTION_GROUP(jobs_option_table, "Work:"),
	SYMBOL_OPTIONS,
	LISTING_OPTIONS,
	POPT_TABLEEND,
};

static const struct command command = {
	.name = "top",
	.summary = "watch what is running now, with call graphs",
	.arguments = "[COMMAND...]",
	.examples = (const char *const[]){ "sudo fastreport top", "fastreport top -p 1234",
					   "fastreport top --stdio -- make -j8", NULL },
	.options = options,
	.unsupported_flags = "-K -u --uid -m --mmap-pages -r --realtime -z --zero -E --entries "
			     "--all-cgroups --cgroup --count --count-filter --hide_kernel_symbols "
			     "--hide_user_symbols --namespaces --no-inherit --overwrite",
	.skips_default_input = reads_no_file,
	.arguments_are_command = true,
	.run = run_top,
};
REGISTER_COMMAND(command);
