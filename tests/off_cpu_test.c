// --off-cpu: each stack weighs as much as its thread then slept.
#include <stdlib.h>

#include "support/command.h"
#include "support/given.h"

static void given_switch_event(void)
{
	given_event(.name = "sched:sched_switch", .attr.type = PERF_TYPE_TRACEPOINT,
		    .attr.context_switch = 1);
	given_event(.name = "cpu-clock");
	given_event(.name = "cs", .attr.type = PERF_TYPE_SOFTWARE,
		    .attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES);
}

// An end of 0 leaves out the switch in.
static void given_nap(int32_t tid, uint64_t ip, uint64_t start, uint64_t end)
{
	given_sample(.tid = tid, .time = start, .ip = ip);
	given_sample(.event = 2, .tid = tid, .time = start, .ip = ip);
	given_record(.tid = tid, .time = start + 1, .type = PERF_RECORD_SWITCH,
		     .misc = PERF_RECORD_MISC_SWITCH_OUT);
	if (end)
		given_record(.tid = tid, .time = end, .cpu = 1, .type = PERF_RECORD_SWITCH);
}

static const char *const ways[] = { "--jobs 1", "--jobs 4 --split cpu" };

TEST_EACH(a_stack_weighs_as_much_as_its_thread_slept, ways)
{
	given_switch_event();
	given_nap(101, 0xa000, 1000, 1300);
	given_nap(102, 0xb000, 1100, 1200);
	given_nap(101, 0xc000, 2000, 0); // Its switch in was lost: the next one is not its own.
	given_nap(101, 0xa000, 3000, 3600);
	given_nap(102, 0xd000, 4000, 0); // It has exited, and another thread gets its id.
	given_fork(.time = 4500, .tid = 102, .ppid = DEFAULT_PID);
	given_record(.tid = 102, .time = 4600, .type = PERF_RECORD_SWITCH);
	given_sample(.event = 1, .time = 5000, .ip = 0xe000, .period = 77);
	write_recording();

	struct outcome outcome = shell(
		"fastreport --off-cpu --no-children -g none -n --show-total-period -s symbol %s",
		ways[_i]);
	assert_contains(outcome.out, "of event 'off-cpu'");
	assert_matches(squeeze(outcome.out), "^90.00% 2 900 .*a000.*\n10.00% 1 100 .*b000");
	ck_assert_uint_eq(count_occurrences(outcome.out, "[.]"), 2);
	assert_contains(outcome.err, "does not hold their end: 2");
	assert_matches(fastreport_ok("--off-cpu", "--tid", "102", "-q", "-s", "pid"), "^ *10.00%");
}

TEST(a_recording_without_switches_gets_the_line_to_record_them)
{
	given_sample(.ip = 0x1000);
	write_recording();
	struct outcome outcome = fastreport("--off-cpu");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "perf record -e sched:sched_switch --switch-events");
}

static double seconds_asleep_in(const char *folded, const char *function)
{
	double sum = 0;
	for (const char *const *line = split_lines(folded); *line; line++)
		sum += strstr(*line, function) ? strtod(strrchr(*line, ' '), NULL) : 0;
	return sum / 1e9;
}

// A sleep can last longer than it was asked to, but not shorter.
TEST_LOOP(real_sleeps_are_found_where_they_were_taken, perf_count())
{
	const char *program =
		compile(.flags = "-O0 -g",
			.text = "#include <unistd.h>\n"
				"void one_long_nap(void) { usleep(200000); }\n"
				"void many_short_naps(void) { for (int i = 0; i < 5; i++) "
				"usleep(10000); }\n"
				"int main(void) { one_long_nap(); many_short_naps(); }\n");
	// The software event marks the same moments as the tracepoint, and needs no tracefs.
	gint64 start = g_get_monotonic_time();
	perf_record(require_perf(_i), "perf.data", "-e", "context-switches", "-c", "1",
		    "--switch-events", "--call-graph", "dwarf", program);
	double elapsed = (double)(g_get_monotonic_time() - start) / 1e6;
	const char *folded = fastreport_ok("export", "--format", "folded", "--off-cpu");
	ck_assert_double_ge(seconds_asleep_in(folded, ";main;one_long_nap;"), 0.1);
	ck_assert_double_ge(seconds_asleep_in(folded, ";main;many_short_naps;"), 0.025);
	ck_assert_double_le(seconds_asleep_in(folded, ";"), elapsed);
}
