// How long a recording watched threads that hang, and so leave no records.
#include <inttypes.h>

#include "support/command.h"
#include "support/given_wall.h"

#define CLOCK_DATA 29
#define SECOND UINT64_C(1000000000)

// Thread 101 is forked 1 ms after the clock's start, and sleeps for good 1 ms later.
static void given_hang(void)
{
	given_wall_events();
	given_start(1000, 101);
	given_leaving(2000, 101, SLEEPING, "main;hang");
}

#define MEASURED "[sleeping or waiting for a CPU]"
#define UNMEASURED "[sleeping for an unmeasured time]"

static uint64_t milliseconds_of_hang(const char *state)
{
	const char *stack =
		shell_ok("fastreport export --format folded --wall --symfs . | grep hang");
	assert_contains(stack, state);
	return g_ascii_strtoull(strrchr(stack, ' '), NULL, 10) / 1000000;
}

static const struct {
	const char *command;
	int read_at, written_at; // In seconds after the file's birth, when the clock starts too.
	uint64_t milliseconds;
} lives[] = {
	{ "perf record -p 100", 3, 9, 2990 },
	{ "perf", 3, 9, 2990 },
	{ "perf record -p 100 -- sleep 2", 3, 9, 1999 },
	// The first record came long after the sleep's start, or that was interrupted.
	{ "perf record -p 100 -- sleep 5", 3, 9, 2990 },
	// Another program has read it since.
	{ "perf record -p 100 -- sleep 3", 20, 9, 2999 },
	{ "perf record -p 100 -- sleep 100", 20, 9, 8999 },
	{ "perf record -p 100 -D 5000", 20, 9, 0 },
};

TEST_EACH(the_earliest_estimate_of_the_end_counts_and_is_shown_as_one, lives)
{
	uint64_t born = g_ascii_strtoull(
		shell_ok("touch perf.data && stat -c %%.9W perf.data | tr -d ."), NULL, 10);
	if (!born)
		skip_test("this file system does not keep the birth of files");
	given_hang();
	given_command_line(lives[_i].command);
	given_feature(CLOCK_DATA, (uint64_t[]){ 1, born, 1 }, 24);
	write_recording(.path = "draft");
	shell_ok("cat draft >perf.data; touch -ad @%" PRIu64 ".%09" PRIu64 " perf.data; "
		 "touch -md @%" PRIu64 ".%09" PRIu64 " perf.data",
		 born / SECOND + lives[_i].read_at, born % SECOND,
		 born / SECOND + lives[_i].written_at, born % SECOND);
	for (int run = 0; run < 2; run++) // Our own reading leaves the evidence.
		ck_assert_uint_eq(milliseconds_of_hang(UNMEASURED), lives[_i].milliseconds);
}

TEST(the_time_at_which_a_copy_was_read_tells_nothing)
{
	given_hang();
	given_command_line("perf record -p 100");
	uint64_t now = (uint64_t)g_get_real_time() * 1000;
	given_feature(CLOCK_DATA, (uint64_t[]){ 1, now - 60 * SECOND, 1 }, 24);
	write_recording();
	shell_ok("touch -ad '+1 second' perf.data; touch -md '+2 seconds' perf.data");
	ck_assert_uint_lt(milliseconds_of_hang(UNMEASURED), 30000);
}

// As `cp -p` leaves it, so that the file's times say nothing.
static void write_copy(const char *command)
{
	given_command_line(command);
	write_recording();
	shell_ok("touch -d '1 hour ago' perf.data");
}

TEST(a_hang_without_any_evidence_of_the_end_is_unmeasured_in_every_view)
{
	given_wall_events();
	given_start(1000, 101);
	given_leaving(1100, 101, SLEEPING, "main;nap");
	given_arrival(100000, 101);
	given_leaving(101000, 101, UNINTERRUPTIBLE, "main;hang");
	write_copy("perf record -p 100");
	shell_ok("fastreport merge perf.data --wall --symfs . -o wall; "
		 "fastreport merge perf.data --off-cpu --symfs . -o off");
	for (int is_saved = 0; is_saved < 2; is_saved++) {
		const char *wall = is_saved ? "wall" : "perf.data",
			   *off = is_saved ? "off" : "perf.data";
		assert_matches(
			fastreport_ok("--wall", "--symfs", ".", "-i", wall),
			" 1 +1.00 ms .* uninterruptible for an unmeasured time +\\[.\\] hang");
		assert_matches(
			fastreport_ok("waits", "--symfs", ".", "-i", wall),
			"Still blocked at the end\n\n.*t101 \\(101\\), for an unmeasured time in "
			".*hang.*\n\nWaits that hold");
		const char *json = fastreport_ok("waits", "--json", "--symfs", ".", "-i", wall);
		assert_contains(json, "\"unmeasured_ns\": 1000");
		assert_contains(json, "\"unmeasured\": true");
		assert_contains(fastreport_ok("--off-cpu", "--symfs", ".", "-i", off,
					      "--no-children", "-g", "none"),
				"sleeps of unmeasured length: 1000");
	}
}

TEST(a_thread_that_is_sampled_to_the_last_shows_the_end)
{
	given_hang();
	given_start(3000, 102);
	given_tick(9000, 102, "main");
	write_copy("perf record -p 100 -- sleep 100");
	ck_assert_uint_eq(milliseconds_of_hang(MEASURED), 7);
}

static const struct {
	int64_t state; // In which thread 102 leaves its CPU, or -1.
	uint64_t last_time;
	const char *hang;
} busy_ends[] = {
	{ -1, 9000, MEASURED },
	{ PREEMPTED, 9000, MEASURED },
	{ SLEEPING, 9000, UNMEASURED },
	{ -1, 900000, UNMEASURED },
};

TEST_EACH(a_busy_thread_shows_the_end_though_another_has_the_last_record, busy_ends)
{
	given_hang();
	given_start(3000, 102);
	given_start(3000, 104);
	given_tick(8000, 102, "main");
	if (busy_ends[_i].state >= 0)
		given_leaving(8500, 102, busy_ends[_i].state, "main");
	given_leaving(busy_ends[_i].last_time, 104, SLEEPING, "main");
	write_copy("perf record -p 100");
	milliseconds_of_hang(busy_ends[_i].hang);
	shell_ok("for n in 1 2; do fastreport merge perf.data --wall --symfs . --shard $n/2 -o $n; "
		 "done");
	assert_contains(shell_ok("fastreport export --format folded --wall -i 1 -i 2 | grep hang"),
			busy_ends[_i].hang);
}

static const bool all_threads_exit[] = { false, true };

// perf stops with its command, whatever children that leaves behind.
TEST_EACH(the_exit_of_the_command_shows_the_end, all_threads_exit)
{
	given_hang();
	given_comm(.pid = 200, .name = "perf-exec");
	given_comm(.time = US(500), .pid = 200, .name = "command", .exec = true);
	given_fork(.time = US(600), .pid = 200, .tid = 201, .ppid = 200);
	given_exit(.time = US(9000), .pid = 200);
	if (all_threads_exit[_i])
		given_exit(.time = US(9000), .pid = 200, .tid = 201);
	write_copy("perf record command");
	ck_assert_uint_eq(milliseconds_of_hang(all_threads_exit[_i] ? MEASURED : UNMEASURED), 7);
}

TEST(an_estimate_that_adds_next_to_nothing_is_left_out)
{
	given_hang();
	given_start(3000, 102);
	given_leaving(995000, 102, SLEEPING, "main");
	write_copy("perf record -p 100 -- sleep 1");
	ck_assert_uint_eq(milliseconds_of_hang(MEASURED), 993);
}

// As `fastreport record` wrote it: the magic word, the start and the end follow perf's own fields.
TEST(our_own_recordings_tell_their_end_wherever_they_go)
{
	given_hang();
	const uint64_t section[] = { 1, SECOND, 1, 0x0044454843544157, 0, 5 * SECOND };
	given_feature(CLOCK_DATA, section, sizeof(section));
	write_recording(.path = "original");
	shell_ok("cp original perf.data");
	ck_assert_uint_eq(milliseconds_of_hang(MEASURED), 4998);
	shell_ok("fastreport inject -i original -o - >perf.data");
	ck_assert_uint_eq(milliseconds_of_hang(MEASURED), 4998);
}
