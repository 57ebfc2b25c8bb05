// `fastreport trace -s`: the system calls in a recording.
#include "cli/invocation/command.h"
#include "cli/invocation/pager.h"
#include "cli/process/progress_bar.h"
#include "ingest/open_recording.h"
#include "output/destination.h"
#include "output/system_calls/call_summary.h"

static struct {
	int summary;
	char *mode;
} typed;

static const struct poptOption options[] = {
	{ "summary", 's', POPT_ARG_NONE, &typed.summary, 0,
	  "calls, errors and times of each system call", NULL },
	{ "summary-mode", 0, POPT_ARG_STRING, &typed.mode, 0,
	  "a table for each thread, or one for all", "thread|total" },
	FILTER_OPTIONS,
	COMMON_OPTIONS,
	POPT_TABLEEND,
};

static struct error *count_calls(const struct invocation *call, bool is_total,
				 struct call_counts *ret)
{
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err = open_only_recording(call, &recording);
	const struct selection_options selected = request_selection(call->request);
	SCOPED(selection_destroy) struct selection *selection = NULL;
	err = err
		      ?: selection_create(recording, loader_symcache(call->loader, DETAIL_INLINES),
					  &selected, &selection);
	err = err ?: call_counts_make(recording, selection, is_total, progress_bar_start(), ret);
	progress_bar_erase();
	return err;
}

static struct error *run(const struct invocation *call)
{
	if (!typed.summary)
		return error_usage(
			"trace only sums up a recording's system calls: add -s; "
			"'fastreport script' prints each, and 'perf trace' runs a program");
	unsigned mode = 0;
	struct call_counts counts = { 0 };
	struct error *err = option_choice("--summary-mode", typed.mode,
					  (const char *[]){ "thread", "total", NULL }, &mode);
	err = err ?: count_calls(call, mode == 1, &counts);
	if (!err) {
		struct buffer text = { 0 };
		call_summary_append(&text, &counts);
		pager_start("trace");
		err = destination_drain(STANDARD_OUTPUT, &text);
	}
	call_counts_deinit(&counts);
	return err;
}

static const struct command command = {
	.name = "trace",
	.summary = "count and time the system calls in a recording",
	.examples =
		(const char *const[]){
			"fastreport trace -i perf.data -s",
			"fastreport trace -s --summary-mode total --comms postgres",
			NULL,
		},
	.options = options,
	.unsupported_flags =
		"-a --all-cpus -p -t -e --expr -S --with-summary --errno-summary --duration "
		"--failure -F --pf -o --output --call-graph --sched -T --max-summary",
	.run = run,
};
REGISTER_COMMAND(command);
