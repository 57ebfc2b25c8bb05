// Counts and periods of recordings that perf does not write in the plain way.
#include "support/command.h"
#include "support/given.h"

#define MISC_FILTERED (1 << 15)
#define SECOND UINT64_C(1000000000)

TEST(samples_that_the_recorder_filtered_out_are_not_lost)
{
	given_sample(.ip = 0x10);
	given_lost_samples(.count = 5000, .misc = MISC_FILTERED);
	given_lost_samples(.count = 7);
	write_recording();
	struct outcome outcome = fastreport("report");
	assert_contains(outcome.out, "Total Lost Samples: 7\n");
	assert_contains(outcome.err, "samples lost while recording: 7\n");
	assert_contains(squeeze(fastreport_ok("report", "--stats")),
			"LOST_SAMPLES events: 7\nLOST_SAMPLES (BPF) events: 5000\n");
}

static void given_group(bool is_overwritten)
{
	for (int event = 0; event < 2; event++)
		given_event(.name = event ? "member" : "leader",
			    .sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_READ,
			    .attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
			    .attr.write_backward = is_overwritten);
}

static void given_read(uint64_t time, uint64_t leader, uint64_t member)
{
	given_sample(.time = time, .period = 10,
		     .read = WORDS(2, leader, given_event_id(0), member, given_event_id(1)));
}

static const char *const ways_in[] = { "-i perf.data", "-i - < <(cat pipe.data)" };

// There are enough of them for several segments.
TEST_EACH(group_reads_that_come_newest_first_rise_from_the_oldest, ways_in)
{
	given_group(true);
	for (uint64_t i = 25000; i > 0; i--)
		given_read(i, 10 * i, 5000 + 3 * i);
	write_recording();
	write_recording(.path = "pipe.data", .pipe = true);
	assert_matches(shell_ok("fastreport report %s", ways_in[_i]),
		       "(?s)count \\(approx.\\): 250000\n.*count \\(approx.\\): 80000\n");
	assert_matches(squeeze(shell_ok("fastreport script -F period --time ,0.000000002 %s",
					ways_in[_i])),
		       "\\A10\n5003\n10\n3\n\\z");
}

TEST(the_oldest_read_does_not_get_the_counts_of_those_that_were_overwritten)
{
	given_group(true);
	given_read(3, 9021, 307);
	given_read(2, 9010, 303);
	given_read(1, 9000, 300);
	write_recording();
	struct outcome outcome = fastreport("script", "-F", "period");
	ck_assert_str_eq(squeeze(outcome.out), "10\n3\n11\n4\n");
	assert_contains(outcome.err, "it lacks the one before: 1");
}

TEST(nor_does_it_get_those_of_the_files_before)
{
	given_group(false);
	given_command_line("perf record --switch-output=1s -a");
	given_read(1, 9000, 300);
	given_read(2, 9010, 303);
	write_recording();
	ck_assert_str_eq(squeeze(fastreport_ok("script", "-F", "period")), "10\n3\n");
}

static void given_busy_rounds(uint64_t from)
{
	for (uint64_t i = 0; i < 60000; i++) {
		given_comm(.pid = 7, .time = from + i * SECOND / 1000, .name = "busy");
		given_round();
	}
}

TEST(samples_that_were_held_back_find_the_threads_of_their_time)
{
	given_event(.attr.write_backward = 1);
	given_comm(.time = 1, .name = "brief");
	given_exit(.time = 3);
	given_busy_rounds(4);
	given_busy_rounds(60 * SECOND);
	given_sample(.time = 2, .ip = 0x10);
	write_recording();
	struct outcome outcome = fastreport("script", "-F", "comm");
	ck_assert_str_eq(squeeze(outcome.out), "brief\n");
	ck_assert_str_eq(outcome.err, "");
}

// perf 7.2 writes no arguments.
static const char *const late_commands[] = { "perf record --tail-synthesize -a", "perf" };

TEST_EACH(mappings_that_were_written_last_hold_from_the_start, late_commands)
{
	given_command_line(late_commands[_i]);
	given_sample(.time = 2, .ip = 0x1010);
	given_busy_rounds(4);
	given_mmap(.start = 0x1000, .size = 0x1000, .path = "/late.so");
	write_recording();
	assert_contains(fastreport_ok("report", "-s", "dso"), "late.so");
}

TEST(a_report_of_branches_says_that_none_were_recorded)
{
	given_sample(.ip = 0x10);
	write_recording();
	ck_assert_str_eq(fastreport("report", "-s", "symbol_to").err,
			 "fastreport: no branches were recorded; record with 'perf record -b'\n");
	assert_contains(fastreport("diff", "-s", "symbol_to", "perf.data", "perf.data").err,
			"perf.data: no branches were recorded");
}
