// Public recordings from many kernels, perfs and machines give the counts that perf finds.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "support/command.h"

// perf 7.2 cannot read these, so expected.tsv lacks them.
static const char *const further_rows[] = {
	"quipper/perf.data.armv7.perf_3.14-3.8\tcycles\t700\t72156940",
	"quipper/perf.data.piped.header_features-4.16\tcpu-clock\t2\t500000",
	"quipper/perf.data.piped.intel_pt-4.14\tcycles\t11\t1542433",
};

static void assert_row(const char *row, const char *samples_text)
{
	g_auto(GStrv) cells = g_strsplit(row, "\t", -1);
	ck_assert_uint_eq(g_strv_length(cells), 4);
	const char *label = format("%s:", cells[1]);
	uint64_t samples = 0, period_sum = 0;
	for (const char *const *line = split_lines(samples_text); *line; line++) {
		char *event;
		uint64_t period = g_ascii_strtoull(*line, &event, 10);
		if (strcmp(event + 1, label) == 0) {
			samples++;
			period_sum += period;
		}
	}
	ck_assert_str_eq(
		format("%s\t%s\t%" PRIu64 "\t%" PRIu64, cells[0], cells[1], samples, period_sum),
		row);
}

static const char *samples_in(const char *file)
{
	return squeeze(
		fastreport_ok("script", "-G", "-F", "event,period", "-i", corpus_path(file)));
}

static const char *file_of(const char *row)
{
	return format("%.*s", (int)strcspn(row, "\t"), row);
}

CORPUS_TEST(every_event_has_the_expected_samples_and_periods)
{
	const char *const *rows = split_lines(read_file(corpus_path("expected.tsv"), NULL));
	ck_assert_ptr_nonnull(rows[1]);
	const char *file = "", *samples = NULL;
	for (rows++; *rows; rows++) {
		if (strcmp(file, file_of(*rows)) != 0)
			samples = samples_in(file = file_of(*rows));
		assert_row(*rows, samples);
	}
}

CORPUS_TEST_EACH(files_that_perf_fails_on_are_read, further_rows)
{
	assert_row(further_rows[_i], samples_in(file_of(further_rows[_i])));
}

// This event has no id, by which a pipe would name it.
CORPUS_TEST(an_event_keeps_its_name_through_a_pipe)
{
	const char *file = "quipper/perf.data.branch-4.14";
	shell_ok("fastreport inject -i %s | fastreport inject -i - > pipe", corpus_path(file));
	assert_same_text(squeeze(fastreport_ok("script", "-G", "-F", "event,period", "-i", "pipe")),
			 samples_in(file));
}

static const char *const tracepoint_files[] = { "tracepoints/perf.data", "tracepoints/pipe.data" };

CORPUS_TEST_EACH(tracepoints_show_their_fields, tracepoint_files)
{
	assert_matches(fastreport_ok("script", "-i", corpus_path(tracepoint_files[_i])),
		       "sched:sched_switch: prev_comm=perf prev_pid=\\d+ prev_prio=120 "
		       "prev_state=D ==> next_comm=migration/0 next_pid=17 next_prio=0");
}

static const struct {
	const char *file, *notice;
} notices[] = {
	{ "quipper/perf.data.intel_pt-4.14", "AUX payloads (hardware traces) skipped: 2" },
	{ "quipper/perf.data.lost_samples-4.4", "samples lost while recording: 2" },
	{ "quipper/perf.data.throttle-3.8", "throttled sampling: 68" },
	{ "simpleperf/perf_with_callchain_record.data", "of an unknown type skipped: 40" },
};

CORPUS_TEST_EACH(what_was_lost_or_skipped_is_told_but_is_no_damage, notices)
{
	struct outcome outcome =
		fastreport("report", "--strict", "-s", "comm", "-i", corpus_path(notices[_i].file));
	ck_assert_int_eq(outcome.status, 0);
	assert_contains(outcome.err, notices[_i].notice);
}
