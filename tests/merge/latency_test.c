// `report --latency`, `--parallelism` and the key `parallelism`.
#include "support/command.h"
#include "support/given.h"

#define REPORT "fastreport report --stdio -q -g none"

static void given_switch(uint64_t time, int32_t tid, bool is_out)
{
	given_record(.type = PERF_RECORD_SWITCH, .time = time, .pid = 1, .tid = tid,
		     .misc = is_out ? PERF_RECORD_MISC_SWITCH_OUT : 0);
}

static void given_start(void)
{
	given_event(.attr.context_switch = 1);
	given_mmap(.time = 1, .pid = 1, .start = 0x1000, .size = 0x1000, .path = "/serial");
	given_mmap(.time = 1, .pid = 1, .start = 0x2000, .size = 0x1000, .path = "/parallel");
	given_mmap(.time = 1, .pid = 1, .start = 0x3000, .size = 0x1000, .path = "/main");
}

static void given_work(uint64_t time, int32_t tid, uint64_t address, uint64_t period)
{
	given_sample(.time = time, .pid = 1, .tid = tid, .period = period,
		     .chain = WORDS(PERF_CONTEXT_USER, address, 0x3010));
}

// A fifth of the CPU time is serial, and takes as long as all the rest on four threads.
static void given_two_phases(void)
{
	given_start();
	given_work(10, 1, 0x1010, 2);
	for (int32_t tid = 2; tid <= 4; tid++)
		given_switch(20, tid, false);
	for (int32_t tid = 1; tid <= 4; tid++)
		given_work(30, tid, 0x2010, 3);
	given_switch(40, 2, true);
	given_exit(.time = 41, .pid = 1, .tid = 3);
	given_switch(42, 4, true);
	given_work(50, 1, 0x1010, 1);
	write_recording();
}

static const struct {
	const char *options, *rows;
} reports[] = {
	{ "--no-children -s dso", "80.00% parallel\n20.00% serial\n" },
	{ "--no-children -s parallelism", "80.00% 50.00% 4\n20.00% 50.00% 1\n" },
	{ "--no-children -s dso --latency --parallelism 1-3", "50.00% 20.00% serial\n" },
	{ "--no-children -s dso --parallelism 4 --percentage relative",
	  "100.00% 100.00% parallel\n" },
	{ "--no-children -s dso --latency --time 0.000000025,",
	  "75.00% 92.31% parallel\n25.00% 7.69% serial\n" },
	{ "--no-children -s dso --latency --percent-limit 30 -d serial -F latency,dso",
	  "50.00% serial\n" },
	{ "-s dso --latency", "100.00% 100.00% 0.00% 0.00% main\n"
			      "50.00% 80.00% 50.00% 80.00% parallel\n"
			      "50.00% 20.00% 50.00% 20.00% serial\n" },
	{ "--no-children -F latency,sample,dso -s dso -i perf.data -i other.data",
	  "50.00% 8 parallel\n50.00% 4 serial\n" },
};

TEST_EACH(a_sample_weighs_its_period_over_the_threads_that_ran, reports)
{
	given_two_phases();
	given_string_feature(GIVEN_HOSTNAME, "other");
	write_recording(.path = "other.data");
	for (int jobs = 1; jobs <= 3; jobs += 2)
		assert_same_text(
			squeeze(shell_ok(REPORT " --jobs %d %s", jobs, reports[_i].options)),
			reports[_i].rows);
}

TEST(rows_go_by_latency_and_json_has_it)
{
	given_two_phases();
	given_work(60, 1, 0x1010, 2);
	write_recording();
	assert_same_text(squeeze(shell_ok(REPORT " --no-children -s dso --latency")),
			 "62.50% 29.41% serial\n37.50% 70.59% parallel\n");
	assert_contains(fastreport_ok("export", "--format", "json", "--latency", "-s", "dso"),
			"\"self\":{\"samples\":4,\"period\":12,\"latency\":3}");
}

// Thread 2 ran before the recording began, and the record of its leaving is lost.
TEST(a_missing_record_leaves_no_lasting_error)
{
	given_start();
	given_work(10, 2, 0x2010, 1);
	given_work(11, 1, 0x2010, 1);
	given_work(12, 1, 0x3010, 1);
	given_lost(.time = 20, .count = 1);
	given_work(30, 1, 0x1010, 1);
	write_recording();
	assert_same_text(
		squeeze(shell_ok(REPORT " --no-children -F sample,dso,parallelism -s dso")),
		"1 main unknown\n2 parallel 2\n1 serial 1\n");
}

// CPU 1 falls silent with thread 2 on it, which may leave at any time from then on.
TEST_LOOP(samples_have_no_parallelism_while_records_are_lost, 2)
{
	bool has_cpus = _i;
	given_event(.attr.context_switch = 1,
		    .sample_type = FLAT_SAMPLE_TYPE & ~(has_cpus ? 0 : PERF_SAMPLE_CPU));
	for (uint64_t time = 10; time < 100; time += 10) {
		given_sample(.time = time, .pid = 1, .tid = 1, .ip = 0x10, .period = 1);
		if (time <= 30)
			given_sample(.time = time + 1, .pid = 1, .tid = 2, .cpu = 1, .ip = 0x10,
				     .period = 1);
		if (time == 70)
			given_lost(.time = 75, .cpu = 1, .count = 5);
	}
	write_recording();
	struct outcome outcome =
		shell("fastreport report -g none -F parallelism,sample,latency -s parallelism");
	assert_contains(squeeze(outcome.out), has_cpus ? "unknown 6 0.00%\n1 2 50.00%\n2 4 50.00%\n"
						       : "unknown 10 0.00%\n1 2 100.00%\n");
	assert_contains(outcome.err, has_cpus ? "around them" : "--sample-cpu");
}

// Nothing switches 2 or 3 in, so they have run ever since the loss.
TEST(a_thread_that_turns_up_running_counts_from_the_start)
{
	given_start();
	given_work(5, 1, 0x1010, 1);
	given_lost(.time = 10, .count = 1);
	given_work(20, 1, 0x2010, 1);
	given_work(30, 2, 0x2010, 1);
	given_switch(40, 3, true);
	given_switch(41, 2, true);
	given_work(50, 1, 0x1010, 1);
	write_recording();
	assert_same_text(
		squeeze(shell_ok(REPORT " --no-children -F sample,dso,parallelism -s dso")),
		"2 parallel 3\n1 serial unknown\n1 serial 1\n");
}

TEST(what_it_cannot_do_is_explained)
{
	given_two_phases();
	assert_contains(shell("cat perf.data | " REPORT " --latency").err, "can be read only once");
	assert_contains(shell(REPORT " --parallelism 0").err, "--parallelism needs numbers from 1");
	assert_contains(shell(REPORT " --latency --off-cpu").err, "cannot be used with");
	fastreport_ok("merge", "perf.data", "-o", "saved.pb.gz");
	assert_contains(shell(REPORT " --latency -i saved.pb.gz").err, "use the recording");
	forget_recording();
	given_sample(.time = 1, .ip = 0x10);
	write_recording();
	assert_contains(shell(REPORT " --latency").err, "`perf record --switch-events PROGRAM`");
}
