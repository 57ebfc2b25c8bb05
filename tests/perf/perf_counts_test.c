// On real recordings, the samples and periods of each event, command and file equal perf's.
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "support/command.h"

static const char *const *const modes[] = {
	STRINGS("-e", "cpu-clock", "--call-graph", "dwarf"),
	STRINGS("-e", "cpu-clock", "--call-graph", "fp"),
	STRINGS("-e", "cpu-clock"),
	STRINGS("-e", "cpu-clock/call-graph=dwarf/,task-clock,page-faults"),
};

static void build_workload(void)
{
	const char *flags = "-O2 -g -fno-omit-frame-pointer -pthread";
	compile(.source = "callback.c", .flags = flags, .output = "callback");
	compile(.source = "threads.c", .flags = flags, .output = "threads");
}

static void record_workload(const char *perf, const char *const *mode)
{
	const char *folder = shared_fixture("counted-workload", build_workload);
	const char *script = "\"$0\"/callback 40 & \"$0\"/threads 15; wait";
	GPtrArray *args = keep(g_ptr_array_new());
	for (; *mode; mode++)
		g_ptr_array_add(args, (char *)*mode);
	const char *const workload[] = { "--", "sh", "-c", script, folder, NULL };
	for (size_t i = 0; i < G_N_ELEMENTS(workload); i++)
		g_ptr_array_add(args, (char *)workload[i]);
	perf_record_args(perf, "perf.data", (const char *const *)args->pdata);
}

// The rows, sorted, each after the name of its event.
static const char *counts_by(const char *program)
{
	const char *report = run_ok(program, "report", "--stdio", "--no-children", "--no-inline",
				    "-g", "none", "-n", "--show-total-period", "-s", "comm,dso");
	GPtrArray *rows = keep(g_ptr_array_new());
	const char *event = "";
	for (const char *const *line = split_lines(squeeze(report)); *line; line++) {
		if (g_str_has_prefix(*line, "# Samples:"))
			event = strchr(*line, '\'');
		else if (**line != '#')
			g_ptr_array_add(rows, (char *)format("%s %s\n", event, *line));
	}
	g_ptr_array_sort(rows, compare_strings);
	g_ptr_array_add(rows, NULL);
	return keep(g_strjoinv("", (char **)rows->pdata));
}

TEST_LOOP(counts_per_command_and_file_equal_perfs, (int)G_N_ELEMENTS(modes) * perf_count())
{
	const char *perf = require_perf(_i / (int)G_N_ELEMENTS(modes));
	record_workload(perf, modes[_i % G_N_ELEMENTS(modes)]);
	const char *expected = counts_by(perf);
	assert_matches(expected, "callback callback$");
	assert_matches(expected, "worker-3 threads$");
	assert_same_text(counts_by("fastreport"), expected);
}
