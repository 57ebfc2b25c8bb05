// `top --stdio`, and the perf that it runs.
#include "support/feed.h"
#include "support/toy.h"

static void start_top(const char *options)
{
	feed_open();
	given_fake_perf(PERF_OF_THE_FEED);
	given_toy_thread(DEFAULT_PID, "app");
	given_toy_file("app", "main", "early", "late");
	given_toy_samples(.count = 3, .stack = "main;early");
	feed_send();
	shell_ok("(env --default-signal fastreport top -d 0.1 %s > out 2> err & echo $! > pid; "
		 "wait $!; echo $? > status) > /dev/null 2>&1 &",
		 options);
}

// Returns the last whole table, once one matches.
static const char *wait_for_table(const char *pattern)
{
	for (int turn = 0;; turn++, g_usleep(20000)) {
		const char *out =
			g_file_test("out", G_FILE_TEST_EXISTS) ? read_file("out", NULL) : "";
		g_auto(GStrv) tables = g_strsplit(out, ", the last ", 0);
		unsigned count = g_strv_length(tables);
		const char *table = format("%s", count > 2 ? tables[count - 2] : "");
		if (g_regex_match_simple(pattern, table, 0, 0))
			return table;
		ck_assert_msg(turn < 1500, "no table matches %s:\n%s", pattern, table);
	}
}

static void wait_for_more_tables(int count)
{
	wait_for_table("early");
	shell_ok("wanted=$(($(grep -c 'the last' out) + %d)); "
		 "until [ $(grep -c 'the last' out) -ge $wanted ]; do sleep 0.05; done",
		 count);
}

static void assert_ends_with(const char *signal, const char *status)
{
	assert_same_text(shell_ok("kill -%s $(cat pid); until [ -s status ]; do sleep 0.02; done; "
				  "cat status",
				  signal),
			 status);
	assert_fake_perf_ends();
}

TEST(old_samples_leave_the_window)
{
	start_top("--window 0.5");
	shell_ok("timeout 30 sh -c 'until grep -qs early out; do sleep 0.02; done'");
	assert_matches(read_file("out", NULL), "100.00%  app +app +\\[.\\] early$");
	wait_for_table("no samples");
	assert_matches(read_file("perf.words", NULL), "^record -o - .* -F \\d{2,3} .*dwarf.* -a ");
	assert_ends_with("INT", "0\n");
}

TEST(perf_does_not_outlive_us)
{
	start_top("--window 0 -g");
	assert_contains(wait_for_table("early"), "main");
	assert_ends_with("KILL", "137\n");
}

// Enough new programs for the caches to be made anew.
TEST(names_stay_right_while_programs_come_and_go)
{
	start_top("--window 0 -n");
	wait_for_more_tables(10); // For the caches to be warm.
	for (int32_t pid = 1000; pid < 1100; pid++) {
		given_comm(.time = 1, .pid = pid, .name = format("job%d", pid));
		given_mmap(.time = 1, .pid = pid, .start = 0x1000, .size = 0x1000,
			   .path = format("/job%d", pid));
	}
	given_toy_samples(.count = 1, .stack = "main;late");
	feed_send();
	wait_for_table(" 1  app +app +\\[.\\] late");
	given_toy_samples(.count = 1, .stack = "main;early");
	feed_send();
	wait_for_table(" 4  app +app +\\[.\\] early");
	assert_ends_with("INT", "0\n");
}

TEST(the_command_keeps_its_words_and_streams)
{
	given_sample(.ip = 1);
	write_recording(.pipe = true);
	given_fake_perf("cat perf.data\n" PERF_IS_READY "exec sleep 60");
	struct outcome outcome = shell("echo in | fastreport top -F 50 -e a -e b sh -c "
				       "'cat; echo \"$@\" >&2' sh -sort --jo 'a b'");
	ck_assert_int_eq(outcome.status, 0);
	assert_matches(outcome.out, "^in$");
	assert_contains(outcome.err, "-sort --jo a b\n");
	assert_matches(read_file("perf.words", NULL), " -F 50 -e a -e b .* -p \\d+ ");
}

TEST(buffers_shrink_until_they_fit)
{
	given_sample(.ip = 1);
	write_recording(.pipe = true);
	given_fake_perf("[ $(wc -l < perf.words) = 2 ] && exec cat perf.data\n"
			"echo 'Permission error mapping pages.' >&2; exit 255");
	assert_contains(fastreport_ok("top"), "Samples: 1 ");
	assert_same_text(shell_ok("grep -o -- '-m [0-9]*' perf.words | "
				  "awk '{ size[NR] = $2 } END { print size[1] / size[2] }'"),
			 "2\n");
}

static const struct {
	const char *perf, *line, *message;
	int status;
} failures[] = {
	{ ":", "PATH=/nowhere $(command -v fastreport) top", "apt install linux-perf", 1 },
	{ "printf 'Error:\\nAccess is limited.\\nperf_event_paranoid setting is 2\\n' >&2; exit "
	  "255",
	  "fastreport top", "sudo", 1 },
	{ "printf 'WARNING: this\\nError:\\nNo such event.\\n\\n Usage: x\\n' >&2; exit 255",
	  "fastreport top", "fastreport: perf record failed: No such event.\n", 1 },
	{ "echo 'Permission error mapping pages.' >&2; exit 255", "fastreport top", "ulimit -l",
	  1 },
	{ "printf PERFILE2; echo 'it broke' >&2; exit 1", "fastreport top", "failed: it broke", 1 },
	{ ":", "fastreport top no-such-program", "there is no such program", 1 },
	{ ":", "fastreport top -p 2000000000", "there is no process 2000000000", 1 },
	{ ":", "fastreport top -p 1 -a", "exclude each other", 2 },
	{ ":", "fastreport top -d 0", "--delay needs", 2 },
	{ ":", "fastreport top -F 0", "--freq needs", 2 },
};

TEST_EACH(a_failure_says_what_to_do, failures)
{
	given_fake_perf(failures[_i].perf);
	struct outcome outcome = shell("%s", failures[_i].line);
	ck_assert_int_eq(outcome.status, failures[_i].status);
	assert_contains(outcome.err, failures[_i].message);
}

TEST(a_program_may_be_overwritten_meanwhile)
{
	start_top("--window 0");
	wait_for_table("early");
	shell_ok(": > app");
	given_toy_samples(.count = 1, .stack = "main;late");
	feed_send();
	wait_for_table("\\[.\\] late");
	assert_ends_with("INT", "0\n");
}
