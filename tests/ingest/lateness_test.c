// Records that come later than perf's rounds allow give the right result, none, or an error.
#include "support/command.h"
#include "support/given.h"

#define SECOND UINT64_C(1000000000)
#define COMM_AND_DSO "-q -g none -F comm,dso --tid 100"

// Of another process. Without `is_large`, it is still more than a stream's first two segments.
static void given_rounds(uint64_t time, bool is_large)
{
	static const uint8_t filler[60000];
	for (uint64_t i = 0; i < (is_large ? 200 : 120); i++) {
		given_record(.type = PERF_RECORD_TEXT_POKE, .pid = 7,
			     .time = time + i * SECOND / 10, .body = filler,
			     .size = sizeof(filler));
		given_sample(.pid = 7, .time = time + i * SECOND / 10, .ip = 0x1010);
		given_round();
	}
}

// The sample is at 20.
static void given_start(uint64_t address, bool is_large)
{
	given_comm(.time = 1, .name = "old", .exec = true);
	given_mmap(.time = 2, .start = 0x1000, .size = 0x1000, .path = "/old.so");
	given_sample(.time = 20, .ip = address);
	given_rounds(30, is_large);
}

static void given_late_library(uint64_t start)
{
	given_mmap(.time = 10, .start = start, .size = 0x1000, .path = "/new.so");
}

static void given_late_replacement(void)
{
	given_late_library(0x1000);
}

static void given_late_name(void)
{
	given_comm(.time = 10, .name = "new");
}

static void given_late_heir_of_the_pid(void)
{
	given_fork(.time = 10, .ppid = 7);
}

static const struct {
	void (*give)(void);
	const char *row;
} changes[] = {
	{ given_late_replacement, "old new.so\n" },
	{ given_late_name, "new old.so\n" },
	{ given_late_heir_of_the_pid, ":100 [unknown]\n" },
};

TEST_EACH(a_late_change_counts_in_a_file_and_fails_a_stream, changes)
{
	given_start(0x1010, false);
	changes[_i].give();
	write_recording(.pipe = true);
	assert_same_text(squeeze(shell_ok("fastreport " COMM_AND_DSO)), changes[_i].row);
	struct outcome refused = shell("cat perf.data | fastreport " COMM_AND_DSO);
	ck_assert_int_eq(refused.status, 1);
	ck_assert_str_eq(refused.out, "");
	assert_contains(refused.err, "--ignore-rounds");
	assert_same_text(
		squeeze(shell_ok("cat perf.data | fastreport --ignore-rounds " COMM_AND_DSO)),
		changes[_i].row);
	shell_ok("cat perf.data | fastreport report --stats");
}

TEST_LOOP(script_cannot_start_over_so_it_fails_on_a_large_file, 2)
{
	given_start(0x1010, _i);
	given_late_replacement();
	write_recording();
	if (_i)
		ck_assert_int_eq(shell("fastreport script --tid 100").status, 1);
	assert_contains(shell_ok("fastreport script --tid 100 %s", _i ? "--ignore-rounds" : ""),
			"new.so");
}

TEST(a_late_mapping_that_replaces_none_costs_a_stream_only_names)
{
	given_start(0x5010, false);
	given_late_library(0x5000);
	write_recording(.pipe = true);
	assert_same_text(squeeze(shell_ok("fastreport " COMM_AND_DSO)), "old new.so\n");
	struct outcome outcome = shell("cat perf.data | fastreport report -F comm,dso --tid 100");
	assert_contains(squeeze(outcome.out), "old [unknown]\n");
	assert_contains(outcome.err, "came too late");
}

TEST(a_late_record_that_says_nothing_new_does_no_harm)
{
	given_start(0x1010, false);
	given_comm(.time = 1, .name = "old", .exec = true);
	given_mmap(.time = 2, .start = 0x1000, .size = 0x1000, .path = "/old.so");
	write_recording(.pipe = true);
	assert_same_text(squeeze(shell_ok("cat perf.data | fastreport " COMM_AND_DSO)),
			 "old old.so\n");
}

TEST(a_sample_from_long_ago_has_the_mappings_of_its_time_in_a_file)
{
	given_start(0x1010, false);
	for (uint64_t i = 1; i <= 2; i++) {
		given_mmap(.time = 20 * i * SECOND, .start = 0x1000, .size = 0x1000,
			   .path = "/later.so");
		given_rounds(20 * i * SECOND, false);
	}
	given_sample(.time = 21, .ip = 0x1010);
	write_recording();
	assert_same_text(squeeze(shell_ok("fastreport " COMM_AND_DSO)), "old old.so\n");
}
