#include "cli/doctor/doctor.h"

#include "cli/invocation/command.h"
#include "cli/invocation/pager.h"
#include "cli/process/progress_bar.h"
#include "ingest/open_recording.h"
#include "output/destination.h"

static int wants_json;

static const struct poptOption options[] = {
	{ "json", 0, POPT_ARG_NONE, &wants_json, 0, "print JSON, for scripts", NULL },
	FILTER_OPTIONS,
	SYMBOL_OPTIONS,
	COMMON_OPTIONS,
	POPT_TABLEEND,
};

static struct error *run(const struct invocation *call)
{
	SCOPED(recording_destroy) struct recording *recording = NULL;
	SCOPED(diagnosis_destroy) struct diagnosis *diagnosis = NULL;
	// With all detail, to come upon damaged or missing debug data too.
	struct symcache *cache = loader_symcache(call->loader, DETAIL_ALL);
	struct selection_options selection = request_selection(call->request);
	struct error *err = open_only_recording(call, &recording);
	if (err)
		return err;
	recording_may_wait_for_end(recording);
	err = diagnosis_create(recording, cache, &selection, progress_bar_start(), &diagnosis);
	if (err)
		return err;
	diagnosis->symbols = &call->request->symbols;
	progress_bar_erase();
	symcache_flush_warnings(cache);

	struct buffer text = { 0 };
	g_auto(GStrv) warnings = warnings_lines(call->run->warnings);
	if (wants_json)
		doctor_json(diagnosis, recording->name, warnings, &text);
	else
		doctor_text(diagnosis, recording->name, &text);
	pager_start("doctor");
	return destination_drain(STANDARD_OUTPUT, &text);
}

static const struct command command = {
	.name = "doctor",
	.summary = "say why stacks or names are incomplete, and what to do",
	.examples =
		(const char *const[]){
			"fastreport doctor -i perf.data",
			"fastreport doctor --json | jq .stacks.complete_share",
			NULL,
		},
	.options = options,
	.run = run,
};
REGISTER_COMMAND(command);
