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

static uint64_t milliseconds_of_hang(void)
{
	const char *line = "fastreport export --format folded --wall --symfs . | "
			   "awk '/;hang;/ { print $NF }'";
	return g_ascii_strtoull(shell_ok("%s", line), NULL, 10) / 1000000;
}

static const struct {
	const char *command;
	int read_at, written_at; // In seconds after the file's birth, when the clock starts too.
	uint64_t milliseconds;
} lives[] = {
	{ "perf record -p 100", 3, 9, 2990 },
	{ "perf", 3, 9, 2990 },
	{ "perf record -p 100 -- sleep 3", 3, 9, 2999 },
	// The first record came long after the sleep's start, or that was interrupted.
	{ "perf record -p 100 -- sleep 5", 3, 9, 2990 },
	// Another program has read it since.
	{ "perf record -p 100 -- sleep 3", 20, 9, 2999 },
};

TEST_EACH(perf_stopped_when_it_read_its_file_back, lives)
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
		 "touch -md @%" PRIu64 " perf.data",
		 born / SECOND + lives[_i].read_at, born % SECOND,
		 born / SECOND + lives[_i].written_at);
	for (int run = 0; run < 2; run++) // Our own reading leaves the evidence.
		ck_assert_uint_eq(milliseconds_of_hang(), lives[_i].milliseconds);
}

TEST(the_time_at_which_a_copy_was_read_tells_nothing)
{
	given_hang();
	given_command_line("perf record -p 100");
	uint64_t now = (uint64_t)g_get_real_time() * 1000;
	given_feature(CLOCK_DATA, (uint64_t[]){ 1, now - 60 * SECOND, 1 }, 24);
	write_recording();
	shell_ok("touch -ad '+1 second' perf.data; touch -md '+2 seconds' perf.data");
	ck_assert_uint_lt(milliseconds_of_hang(), 30000);
}

// As `fastreport record` wrote it: the magic word, the start and the end follow perf's own fields.
TEST(our_own_recordings_tell_their_end_wherever_they_go)
{
	given_hang();
	const uint64_t section[] = { 1, SECOND, 1, 0x0044454843544157, 0, 5 * SECOND };
	given_feature(CLOCK_DATA, section, sizeof(section));
	write_recording(.path = "original");
	shell_ok("cp original perf.data");
	ck_assert_uint_eq(milliseconds_of_hang(), 4998);
	shell_ok("fastreport inject -i original -o - >perf.data");
	ck_assert_uint_eq(milliseconds_of_hang(), 4998);
}
