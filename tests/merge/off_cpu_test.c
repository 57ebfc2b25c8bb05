// --off-cpu: each stack weighs as much as its thread then slept.
#include <inttypes.h>
#include <stdlib.h>

#include "support/command.h"
#include "support/given_draft.h"
#include "support/given_wall.h"

static void given_code(uint64_t time)
{
	given_mmap(.time = time, .size = 0x10000, .path = "/app");
}

static void given_switch_event(void)
{
	given_event(.name = "sched:sched_switch", .attr.type = PERF_TYPE_TRACEPOINT,
		    .attr.context_switch = 1);
	given_event(.name = "cpu-clock");
	given_event(.name = "cs", .attr.type = PERF_TYPE_SOFTWARE,
		    .attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES);
	given_code(0);
}

// An end of 0 leaves out the switch in.
static void given_sleep(int32_t tid, uint64_t ip, uint64_t start, uint64_t end)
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
	given_sleep(101, 0xa000, 1000, 1300);
	given_sleep(102, 0xb000, 1100, 1200);
	given_sleep(101, 0xc000, 2000, 0); // Its switch in was lost: the next one is not its own.
	given_sleep(101, 0xa000, 3000, 3600);
	given_sleep(102, 0xd000, 4000, 0); // It has exited, and another thread gets its id.
	given_fork(.time = 4500, .tid = 102, .ppid = DEFAULT_PID);
	given_record(.tid = 102, .time = 4600, .type = PERF_RECORD_SWITCH);
	given_sample(.event = 1, .time = 5000, .ip = 0xe000, .period = 77);
	write_recording();

	struct outcome outcome = shell(
		"fastreport --off-cpu --no-children -g none -n --show-total-period -s symbol %s",
		ways[_i]);
	assert_contains(outcome.out, "of event 'off-cpu'");
	// The new thread's wait for its first CPU has no stack.
	assert_matches(squeeze(outcome.out),
		       "^47.62% 1 1000 .*\\[unknown state\\]\n"
		       "42.86% 2 900 .*a000.*\n"
		       "4.76% 1 100 .*\\[waiting for a CPU\\]\n4.76% 1 100 .*b000");
	ck_assert_uint_eq(count_occurrences(outcome.out, "[.]"), 4);
	assert_matches(fastreport_ok("--off-cpu", "--tid", "102", "-q", "-s", "pid"), "^ *9.52%");
}

// Each row as "NANOSECONDS ADDRESS", on one line.
static const char *sleeps(const char *options)
{
	return shell_ok("fastreport --off-cpu --no-children -q -g none -F period,symbol %s | "
			"awk 'NF { sub(/0x0*/, \"\"); printf \"%%s %%s \", $1, $3 }'",
			options);
}

static void given_hang(void)
{
	given_switch_event();
	given_sleep(101, 0xa000, 1000, 1300);
	given_sleep(101, 0xb000, 2000, 0);
}

TEST(a_sleep_that_outlasts_the_recording_counts_up_to_its_end)
{
	given_hang();
	for (int i = 0; i < 5000; i++) // Shards take turns within these.
		given_sample(.event = 1, .tid = 102, .time = 3000 + i, .ip = 0xe000);
	given_comm(.tid = 102, .time = 9000, .name = "last");
	write_recording();
	ck_assert_str_eq(sleeps(""), "7000 b000 300 a000 ");
	ck_assert_str_eq(sleeps("--tid 101 --time 0.0000015,0.0000025"), "7000 b000 ");
	ck_assert_str_eq(sleeps("--event off-cpu --jobs 3 --split cpu"), "7000 b000 300 a000 ");
	shell_ok("for i in 1 2; do fastreport merge perf.data --off-cpu --shard $i/2 -o $i.pb.gz; "
		 "done");
	ck_assert_str_eq(sleeps("-i 1.pb.gz -i 2.pb.gz"), "7000 b000 300 a000 ");
}

TEST(sleeps_from_before_the_recording_are_unknown_time)
{
	given_switch_event();
	for (int32_t tid = 101; tid <= 103; tid++)
		given_record(.type = PERF_RECORD_COMM, .size = 16,
			     .body = (int32_t[]){ DEFAULT_PID, tid, 'a', 0 });
	given_comm(.pid = 200, .name = "perf-exec");
	given_sleep(101, 0xa000, 1000, 1300);
	given_record(.tid = 102, .time = 1400, .type = PERF_RECORD_SWITCH); // 103 never wakes.
	write_recording();
	ck_assert_str_eq(sleeps(""), "800 [unknown 300 a000 ");
	ck_assert_str_eq(sleeps("--tid 101,102"), "400 [unknown 300 a000 ");
	ck_assert_str_eq(sleeps("--ignore 'unknown state'"), "300 a000 ");
	ck_assert_str_eq(sleeps("--time 0.0000013,"), "200 [unknown ");
}

// Had 101 run meanwhile, those records could be the ones that are lost.
TEST(a_sleep_that_a_loss_touches_keeps_its_stack_and_is_marked_unknown)
{
	given_switch_event();
	for (uint64_t time = 1000; time < 1020; time += 10)
		given_sleep(101, 0xa000, time, time + 5);
	given_sleep(101, 0xb000, 2000, 2700);
	given_lost(.time = 2500, .count = 3);
	given_sleep(101, 0xc000, 3000, 3100);
	write_recording();
	ck_assert_str_eq(sleeps(""), "700 [unknown 100 c000 10 a000 ");
}

TEST(a_thread_that_has_exited_does_not_sleep)
{
	given_switch_event();
	given_exit(.tid = 101, .time = 900);
	given_sleep(101, 0xa000, 1000, 1100); // It is preempted on its way out.
	given_sleep(101, 0xb000, 1200, 0);
	given_exit(.time = 2000);
	given_sleep(DEFAULT_PID, 0xb000, 2100, 0);
	given_comm(.time = 2200, .name = "heir", .exec = true); // Another thread takes the id.
	given_code(2300);
	given_sleep(DEFAULT_PID, 0xc000, 3000, 0);
	given_sample(.event = 1, .tid = 102, .time = 5000, .ip = 0xe000);
	write_recording();
	ck_assert_str_eq(sleeps(""), "2000 c000 ");
}

TEST(a_sleep_is_counted_once_if_the_switches_before_it_were_lost)
{
	given_switch_event();
	given_sample(.time = 1000, .ip = 0xa000);
	given_sleep(DEFAULT_PID, 0xb000, 2000, 2500);
	write_recording();
	ck_assert_str_eq(sleeps(""), "1000 [unknown 500 b000 ");
}

static const struct {
	const char *command, *sleeps;
	bool starts_command, is_cpu_wide;
} commands[] = {
	{ "perf record -p 100 -- sleep 2", .sleeps = "1999999000 b000 300 a000 " },
	{ "perf record -t 101 /bin/sleep 0.5m", .sleeps = "29999999000 b000 300 a000 " },
	{ "perf record -p 100 -gD500 -- sleep 2", .sleeps = "1001 b000 300 a000 " },
	// perf was stopped before its command was.
	{ "perf record env -C /tmp sleep 2", "1999999000 b000 300 a000 ", .starts_command = true },
	{ "perf record -a -- sleep 2", "300 a000 1 b000 ", .is_cpu_wide = true },
	{ "perf record -C 0 -- sleep 2", "301 [unknown ",
	  .is_cpu_wide = true }, // It may run elsewhere.
};

// Through a pipe, so that the file's own times say nothing.
TEST_EACH(the_command_line_tells_how_long_perf_watched_threads_that_all_hang, commands)
{
	given_hang();
	draft_get()->events[0].attr.enable_on_exec = commands[_i].starts_command;
	if (commands[_i].is_cpu_wide)
		given_record(.type = PERF_RECORD_SWITCH_CPU_WIDE, .tid = 7, .time = 1500,
			     .body = &(uint64_t){ 0 }, .size = 8);
	given_command_line(commands[_i].command);
	write_recording();
	ck_assert_str_eq(sleeps("-i - < <(cat perf.data)"), commands[_i].sleeps);
}

TEST(a_wait_that_may_hold_a_run_on_another_cpu_keeps_its_stack_and_is_marked_unknown)
{
	given_wall_events();
	given_start(1000, 101);
	given_leaving(1100, 101, SLEEPING, "main;nap");
	given_arrival(1400, 101);
	write_recording(.path = "all");
	given_command_line("perf record -C 0");
	write_recording(.path = "some");
	const char *line = "fastreport export --format folded --off-cpu --symfs . -i %s";
	assert_same_text(shell_ok(line, "all"),
			 "t101;main;nap;[sleeping or waiting for a CPU] 300000\n");
	assert_same_text(shell_ok(line, "some"), "t101;main;nap;[unknown state] 300000\n");
	assert_matches(fastreport_ok("--off-cpu", "--symfs", ".", "-i", "some", "--no-children",
				     "-s", "symbol"),
		       "100.00% +\\[.\\] \\[unknown state\\]");
}

TEST(a_row_is_the_code_that_waited_also_in_a_saved_profile)
{
	given_wall_events();
	given_start(1000, 101);
	given_leaving(1100, 101, SLEEPING, "main;nap");
	given_arrival(1400, 101);
	given_leaving(1500, 101, SLEEPING, "main");
	given_arrival(1600, 101);
	write_recording();
	shell_ok("fastreport merge perf.data --off-cpu --symfs . -o saved");
	const char *line =
		"fastreport --off-cpu --symfs . --no-children -q -g none -s symbol -i %s";
	assert_same_text(squeeze(shell_ok(line, "perf.data")), "75.00% [.] nap\n25.00% [.] main\n");
	assert_same_text(shell_ok(line, "saved"), shell_ok(line, "perf.data"));
}

TEST(sleeps_go_by_the_fields_and_the_time_of_their_start)
{
	write_lock_and_disk();
	const char *line = "fastreport --off-cpu --no-children -q -g none %s";
	assert_same_text(squeeze(shell_ok(line, "-F period,comm --where 'prev_state == 2'")),
			 "520000 t102\n");
	assert_same_text(squeeze(shell_ok(line, "-F period,time --time-quantum 200us")),
			 "830000 0.001000\n520000 0.001200\n");
}

static const char *const interrupted_commands[] = { "perf record -p 100",
						    "perf record -p 100 -- sleep 600" };

TEST_EACH(else_the_life_of_the_file_tells, interrupted_commands)
{
	given_hang();
	given_command_line(interrupted_commands[_i]);
	write_recording();
	uint64_t born = g_ascii_strtoull(shell_ok("stat -c %%W perf.data"), NULL, 10);
	if (!born)
		skip_test("this file system does not keep the birth of files");
	shell_ok("touch -d @%" PRIu64 " perf.data", born + 60);
	assert_matches(sleeps(""), "^5[89]\\d{9} b000 ");
}

// As `perf record --off-cpu` writes it: in the usual fields, or in RAW.
static void given_summed_sleep(bool in_raw, uint64_t time, uint64_t ip, uint64_t length)
{
	if (!in_raw) {
		given_sample(.time = time, .tid = 101, .period = length,
			     .chain = WORDS(PERF_CONTEXT_USER, ip, 0x1801));
		return;
	}
	g_autoptr(GByteArray) raw = g_byte_array_new();
	put_u32(raw, DEFAULT_PID);
	put_u32(raw, 101);
	const uint64_t words[] = { length, 3, PERF_CONTEXT_USER, ip, 0x1801, 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		put_u64(raw, words[i]);
	given_sample(.time = time, .pid = IDLE_PID, .kernel = true, .raw = raw->data,
		     .raw_size = raw->len);
}

static const struct {
	bool in_raw, is_big_endian;
} forms[] = { { false, false }, { true, false }, { true, true } };

PLAIN_TEST_EACH(the_sleeps_that_perf_weighed_have_their_threads_and_stacks, forms)
{
	bool in_raw = forms[_i].in_raw;
	if (forms[_i].is_big_endian)
		given_big_endian();
	given_event(.name = "offcpu-time", .attr.type = PERF_TYPE_SOFTWARE,
		    .attr.config = PERF_COUNT_SW_BPF_OUTPUT,
		    .sample_type = in_raw ? FLAT_SAMPLE_TYPE | PERF_SAMPLE_RAW : CHAIN_SAMPLE_TYPE);
	given_comm(.time = 1, .tid = 101, .name = "sleeper");
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/app");
	given_summed_sleep(in_raw, 2000, 0x1010, 100);
	given_exit(.time = 3000, .tid = 101);
	// The sums come long after their thread has gone.
	for (uint64_t millisecond = 1; millisecond <= 80000; millisecond++) {
		given_comm(.pid = 7, .time = millisecond * 1000000, .name = "busy");
		given_round();
	}
	given_summed_sleep(in_raw, UINT64_MAX << 32, 0x1020, 900);
	write_recording();

	const char *lines = "sleeper 101 0.000002: 100\n1010 (/app)\n1801 (/app)\n"
			    "sleeper 101 80.000000: 900\n1020 (/app)\n1801 (/app)\n";
	const char *script = "fastreport script -F comm,tid,time,period,ip,dso";
	ck_assert_str_eq(squeeze(shell_ok("%s", script)), lines);
	ck_assert_str_eq(squeeze(shell_ok("fastreport inject | %s -i -", script)), lines);
	ck_assert_str_eq(sleeps("--comms sleeper"), "900 20 100 10 ");
	assert_matches(fastreport_ok("-s", "comm,dso", "-g", "none"), "100.00% +sleeper +app$");
}

TEST(a_recording_of_only_some_switches_is_blamed_on_its_frequency)
{
	given_event(.name = "sched:sched_switch", .attr.type = PERF_TYPE_TRACEPOINT,
		    .attr.context_switch = 1, .attr.freq = 1, .attr.sample_freq = 999);
	write_recording();
	assert_contains(fastreport("--off-cpu").err, "as it was recorded with -F;");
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
				"void one_long_sleep(void) { usleep(200000); }\n"
				"void many_short_sleeps(void) { for (int i = 0; i < 5; i++) "
				"usleep(10000); }\n"
				"int main(void) { one_long_sleep(); many_short_sleeps(); }\n");
	// The software event marks the same moments as the tracepoint, and needs no tracefs.
	gint64 start = g_get_monotonic_time();
	perf_record(require_perf(_i), "perf.data", "-e", "context-switches", "-c", "1",
		    "--switch-events", "--call-graph", "dwarf", program);
	double elapsed = (double)(g_get_monotonic_time() - start) / 1e6;
	const char *folded = fastreport_ok("export", "--format", "folded", "--off-cpu");
	ck_assert_double_ge(seconds_asleep_in(folded, ";main;one_long_sleep;"), 0.1);
	ck_assert_double_ge(seconds_asleep_in(folded, ";main;many_short_sleeps;"), 0.025);
	ck_assert_double_le(seconds_asleep_in(folded, ";"), elapsed);
}
