// `sched latency` and `sched timehist`.
#include <inttypes.h>

#include "ingest/header/recording.h"
#include "support/command.h"
#include "support/given_sched.h"

// Without the heading.
static const char *timehist(const char *options)
{
	write_recording();
	return squeeze(shell_ok("fastreport sched timehist %s | tail -n +4", options));
}

// The name, run time, count, mean, maximum, and the maximum's start and end.
static const char *latency(const char *options)
{
	write_recording();
	return squeeze(shell_ok("fastreport sched latency %s | grep avg: | "
				"sed -E 's/ (ms|s)\\b|\\||avg:|max( start| end)?://g'",
				options));
}

// 1 sleeps for 300 us and then waits 200 for the CPU, during which it is moved. 2 is preempted.
static void given_runs_of_two_threads(void)
{
	given_threads(1, 2);
	given_switch(1000, 0, 0, PREEMPTED, 1);
	given_switch(1100, 0, 1, UNINTERRUPTIBLE, 2);
	given_waking(1400, 0, 2, 1);
	given_migration(1450, 2, 1, 0, 0);
	given_switch(1600, 0, 2, PREEMPTED, 1);
	given_switch(2300, 0, 1, SLEEPING, 2);
	given_switch(2400, 0, 2, SLEEPING, 0);
}

static void given_two_threads(void)
{
	given_sched_events();
	given_runs_of_two_threads();
}

TEST(a_wait_is_split_at_its_wakeup_and_what_was_not_seen_is_a_dash)
{
	given_two_threads();
	assert_same_text(timehist("--state -wMP"),
			 "0.001000 [0000] <idle> - - - - I\n"
			 "0.001100 [0000] t1[1] - - 0.100 - D\n"
			 "0.001400 [0000] t2[2] awakened: t1[1]\n"
			 "0.001450 [0000] t2[2] migrated: t1[1] cpu 0 => 0\n"
			 "0.001600 [0000] t2[2] - - 0.500 - R\n"
			 "0.002300 [0000] t1[1] 0.500 0.200 0.700 0.050 S\n"
			 "0.002400 [0000] t2[2] 0.700 0.700 0.100 0.000 S\n");
	assert_same_text(latency(""), "t2:2 0.600 1 0.700 0.700 0.001600 0.002300\n"
				      "t1:1 0.800 1 0.200 0.200 0.001400 0.001600\n");
	assert_matches(latency("-s runtime"), "\\At1:1 ");
}

TEST(idle_time_goes_to_the_thread_that_left_the_cpu)
{
	given_two_threads();
	given_switch(3000, 0, 0, PREEMPTED, 1);
	given_switch(3100, 0, 1, SLEEPING, 0);
	given_switch(3300, 0, 0, PREEMPTED, 2);
	given_switch(3400, 0, 2, SLEEPING, 0);
	given_switch(3600, 0, 0, PREEMPTED, 2);
	assert_same_text(timehist("-I | cut -c1-40 | sed -n 1,7p"),
			 "0.001000 [0000] <idle>\n0.002400 [0000] t2[2]\n"
			 "0.003000 [0000] <idle>\n0.003100 [0000] t1[1]\n");
	for (const char *const *flags = (const char *[]){ "-Is", "-IS", NULL }; *flags; flags++) {
		assert_matches(timehist(*flags), "^t1\\[1\\] \\S+ 1 0.200 0.200 0.200 0.200 ");
		assert_matches(timehist(*flags), "^t2\\[2\\] \\S+ 2 0.800 0.200 0.400 0.600 ");
	}
}

// The thread 5 of the container is the host's 1005.
TEST(a_container_s_ids_become_the_host_s)
{
	given_sched_events(.attr.context_switch = 1);
	given_comm(.pid = 5, .name = "inside");
	for (uint64_t time = 1000; time <= 2000; time += 1000) {
		given_record(.time = US(time), .pid = 5, .type = PERF_RECORD_SWITCH);
		given_switch_in_container(time + 100, 5, 1005, PREEMPTED);
	}
	assert_same_text(latency(""), "inside:1005 0.200 1 0.900 0.900 0.001100 0.002000\n");
}

TEST(the_summary_adds_up_runs_waits_and_idle_time)
{
	given_two_threads();
	given_record(.type = RECORD_THREAD_MAP, .body = (uint64_t[]){ 1, UINT64_MAX, 0, 0 },
		     .size = 32);
	given_switch(3000, 1, 0, PREEMPTED, 2);
	const char *runs = timehist("-s");
	assert_contains(runs, "t1[1] -1 2 0.800 0.100 0.400 0.700 75.00 1\n");
	assert_contains(runs, "CPU 0 idle for 0.600 msec ( 30.00%)\n"
			      "CPU 1 idle for 2.000 msec (100.00%)\n"
			      "Total number of unique tasks: 2\n"
			      "Total number of context switches: 4\n"
			      "Total run time (msec): 1.400\n");
	assert_contains(timehist("-s --state"), "t1[1] -1 2 0.800 0.000 0.500 0.000 0.200\n"
						"t2[2] -1 2 0.600 0.000 0.000 0.700 0.700\n");
}

TEST(filters_choose_lines_and_change_no_wait)
{
	given_two_threads();
	assert_same_text(timehist("-t 1 --time 0.002,0.0022"),
			 "0.002200 [0000] t1[1] 0.500 0.200 0.200\n");
	assert_same_text(timehist("-p 2 -n --show-prio --prio 120 --time 0.002,"),
			 "0.002400 [0000] t2[2] 120 0.700 0.700 0.100 next: t0[0]\n");
	assert_same_text(timehist("--prio 0-119"), "");
	assert_same_text(timehist("-C 1"), "");
}

static void given_switch_in(uint64_t time, int32_t tid)
{
	given_record(.type = PERF_RECORD_SWITCH, .time = US(time), .pid = tid);
}

// The tracepoint that lets its thread in fires for another program, which is not recorded.
TEST(in_a_recording_of_one_program_only_switch_records_tell_when_a_run_began)
{
	given_sched_events();
	given_threads(1, 1);
	given_waking(900, 0, 1, 9);
	given_switch(1000, 0, 1, PREEMPTED, 8);
	given_switch(2000, 0, 1, PREEMPTED, 9);
	given_switch_in(2700, 1);
	given_switch(3000, 0, 1, SLEEPING, 8);
	assert_same_text(timehist(""), "0.001000 [0000] t1[1] - - -\n"
				       "0.002000 [0000] t1[1] - - -\n"
				       "0.003000 [0000] t1[1] 0.700 0.700 0.300\n");
	// 9 may well have run since it was woken.
	assert_same_text(latency(""), "t1:1 0.300 1 0.700 0.700 0.002000 0.002700 unknown: 1\n");
}

TEST(waits_are_unknown_if_a_thread_may_have_run_on_a_cpu_that_was_not_recorded)
{
	given_two_threads();
	given_command_line("perf record -C 0");
	assert_contains(timehist(""), "0.002300 [0000] t1[1] - - 0.700\n");
	assert_contains(timehist("-s --state"), "t1[1] -1 2 0.800 - - - - unknown: 1\n");
	assert_contains(latency(""), "t1:1 0.800 0 - - - - unknown: 1\n");
	assert_contains(fastreport("sched", "latency").err, "add --pinned");
	assert_contains(timehist("--pinned"), "0.002300 [0000] t1[1] 0.500 0.200 0.700\n");
	assert_contains(latency("--pinned"), "t1:1 0.800 1 0.200 0.200 0.001400 0.001600\n");
}

static const struct {
	uint32_t online;
	int64_t tid; // For which the events were opened.
	const char *line;
} scopes[] = { { 2, -1, "t1[1] - - 0.700\n" },
	       { 1, -1, "t1[1] 0.500 0.200 0.700\n" },
	       { 2, 1, "t1[1] 0.500 0.200 0.700\n" } };

// perf 7.2 writes no arguments.
TEST_EACH(the_ids_of_events_tell_that_cpus_were_not_recorded, scopes)
{
	given_command_line("perf");
	given_feature(FEATURE_NRCPUS, (uint32_t[]){ scopes[_i].online, scopes[_i].online }, 8);
	const uint64_t index[] = { 1, given_event_id(0), 0, 0, (uint64_t)scopes[_i].tid };
	given_sched_events();
	given_record(.type = RECORD_ID_INDEX, .body = index, .size = sizeof(index));
	given_runs_of_two_threads();
	assert_contains(timehist(""), scopes[_i].line);
	write_recording(.pipe = true);
	assert_contains(squeeze(shell_ok("cat perf.data | fastreport sched timehist")),
			scopes[_i].line);
}

TEST(an_id_that_passes_to_a_new_thread_starts_anew)
{
	given_sched_events();
	given_threads(1, 2);
	given_switch(1000, 0, 1, SLEEPING, 2);
	given_switch(1100, 0, 2, ZOMBIE, 1);
	given_fork(.time = US(1200), .pid = 1, .tid = 2, .ppid = 1, .ptid = 1);
	given_switch(1300, 0, 1, SLEEPING, 2);
	given_switch(1500, 0, 2, SLEEPING, 1);
	const char *text = timehist("-S");
	assert_matches(text, "^0.001500 \\S+ \\S+ - - 0.200$");
	assert_contains(text, "t2[2] -1 1 0.100 ");
	assert_contains(text, "Total number of unique tasks: 3\n");
}

static const char *const readings[] = {
	"fastreport sched timehist",
	"cat perf.data | fastreport sched timehist",
	"fastreport sched -i - timehist < perf.data",
	"gzip < perf.data | fastreport sched time -i /dev/stdin",
};

// The thread ran on CPU 1 in between. That CPU tells of its loss only much later, or at the end.
TEST_LOOP(a_wait_that_a_loss_may_have_touched_is_unknown, 2 * G_N_ELEMENTS(readings))
{
	given_sched_events(.attr.read_format = PERF_FORMAT_ID | FORMAT_LOST);
	given_threads(1, 3);
	given_switch(700, 0, 1, PREEMPTED, 2);
	given_switch(800, 0, 2, PREEMPTED, 1);
	given_switch(850, 0, 1, PREEMPTED, 2);
	given_switch(900, 1, 3, SLEEPING, 0);
	given_switch(900, 1, 0, PREEMPTED, 3);
	given_switch(5000, 0, 2, SLEEPING, 1);
	given_switch(5100, 0, 1, SLEEPING, 0);
	for (int round = 0; round < 4; round++)
		given_round();
	if (_i % 2)
		given_lost(.time = US(9000), .cpu = 1, .count = 2);
	given_lost_samples(.count = 2);
	write_recording();
	struct outcome outcome = shell("%s", readings[_i / 2]);
	assert_contains(squeeze(outcome.out), "0.000850 [0000] t1[1] 0.100 0.100 0.050\n");
	assert_contains(squeeze(outcome.out), "0.005100 [0000] t1[1] - - -\n");
	assert_contains(outcome.err, "lacks some records");
	assert_contains(latency(""), "t1:1 0.050 1 0.100 0.100 ");
}

TEST(states_are_read_by_the_kernels_own_list)
{
	given_sched_events(.switch_print =
				   "\"%s\", __print_flags(REC->prev_state, \"|\", "
				   "{ 1, \"S\"} , { 2, \"D\" }, { 16, \"Z\" }, { 64, \"x\" }, "
				   "{ 256, \"W\" }, { 1024, \"N\" })");
	const int64_t states[] = { 0, 2048, 2, 1026, 16, 64 };
	for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
		given_switch(1000 + i, 0, 1, states[i], 2);
	write_recording();
	ck_assert_str_eq(shell_ok("fastreport sched timehist --state | awk 'NR > 3 { printf $7 }'"),
			 "RRDIZX");
}

TEST(names_stay_text)
{
	given_sched_events();
	given_comm(.pid = 1, .name = "\033[2J%s\n");
	given_switch(1000, 0, 1, PREEMPTED, 2);
	given_switch(1100, 0, 2, SLEEPING, 1);
	given_waking(1150, 0, 1, 1);
	given_switch(1200, 0, 1, SLEEPING, 2);
	ck_assert_uint_eq(count_occurrences(timehist("-Sw"), "\\x1b[2J%s\\x0a[1]"), 5);
	assert_contains(latency(""), "\\x1b[2J%s\\x0a:1 ");
}

TEST(a_recording_that_lacks_an_event_gets_the_line_to_record_with)
{
	given_sample(.time = 1, .ip = 0x10);
	write_recording();
	assert_matches(fastreport("sched", "timehist").err,
		       "every sched:sched_switch, which perf.data lacks; record with `perf sched "
		       "record PROGRAM`.*`perf record -e sched:sched_switch,sched:sched_waking");
	forget_recording();
	given_sched_events(.attr.freq = 1);
	write_recording();
	assert_contains(fastreport("sched", "latency").err, "as it was recorded with -F");
	forget_recording();
	given_sched_events(.without_wakeups = true);
	write_recording();
	assert_contains(fastreport("sched", "latency").err, "every sched:sched_waking");
	fastreport_ok("sched", "timehist");
}

static const struct {
	const char *words, *message;
} misuses[] = {
	{ "", "needs 'latency' or 'timehist'" },
	{ "record", "perf sched record" },
	{ "latency -s bogus", "--sort" },
	{ "timehist --prio 7-2", "--prio needs numbers" },
	{ "timehist --time 10%/2", "one range of seconds" },
	{ "timehist -s -w", "use -S" },
	{ "timehist -D", "not supported by 'fastreport sched timehist'" },
	{ "timehist -Iw", "leave out -w" },
};

TEST_EACH(wrong_usage_is_explained, misuses)
{
	struct outcome outcome = shell("fastreport sched %s", misuses[_i].words);
	ck_assert_int_eq(outcome.status, 2);
	assert_contains(outcome.err, misuses[_i].message);
}

// A scheduler that acts at random, and notes what the lines must say.
#define THREADS 40
#define CPUS 4

struct model {
	GRand *random;
	uint64_t now;
	int32_t running[CPUS];
	struct model_thread {
		uint64_t left, ready, arrived, delays, delay_count;
		bool is_running;
	} threads[THREADS + 1];
	GString *lines;
};

static void append_length(GString *line, uint64_t start, uint64_t end)
{
	if (start && end)
		g_string_append_printf(line, " %.3f", (double)(end - start) / 1000);
	else
		g_string_append(line, " -");
}

static void model_switch(struct model *model, uint32_t cpu, int32_t next)
{
	int32_t tid = model->running[cpu];
	struct model_thread *out = &model->threads[tid], *in = &model->threads[next];
	bool sleeps = g_rand_boolean(model->random);
	given_switch(model->now, cpu, tid, sleeps ? SLEEPING : PREEMPTED, next);
	g_string_append_printf(model->lines, "%.6f [%04u] t%d[%d]", (double)model->now / 1e6, cpu,
			       tid, tid);
	append_length(model->lines, out->left, out->arrived);
	append_length(model->lines, out->ready, out->arrived);
	append_length(model->lines, out->arrived, model->now);
	g_string_append_c(model->lines, '\n');
	out->left = model->now;
	out->ready = sleeps ? 0 : model->now;
	out->is_running = false;
	in->arrived = model->now;
	in->is_running = true;
	in->delays += model->now - in->ready;
	in->delay_count++;
	model->running[cpu] = next;
}

static void model_step(struct model *model)
{
	model->now += (uint64_t)g_rand_int_range(model->random, 1, 50);
	uint32_t cpu = (uint32_t)g_rand_int_range(model->random, 0, CPUS);
	// Some threads come up so seldom that their waits span several chunks.
	int32_t tid = g_rand_int_range(model->random, 1,
				       g_rand_int_range(model->random, 0, 200) ? 10 : THREADS + 1);
	struct model_thread *thread = &model->threads[tid];
	if (thread->ready && !thread->is_running) {
		model_switch(model, cpu, tid);
		return;
	}
	given_waking(model->now, cpu, model->running[cpu], tid);
	thread->ready = thread->is_running ? thread->ready : model->now;
}

TEST(summaries_of_chunks_join_to_what_a_plain_replay_gives)
{
	struct model model = { g_rand_new_with_seed(18), 1000, .lines = g_string_new(NULL) };
	given_sched_events();
	given_threads(1, THREADS);
	for (int32_t cpu = 0; cpu < CPUS; cpu++)
		model.threads[model.running[cpu] = cpu + 1].is_running = true;
	for (int i = 0; i < 20000; i++) {
		model_step(&model);
		if (i % 3000 == 0)
			given_round();
	}
	assert_same_text(timehist("--jobs 1"), model.lines->str);
	assert_same_text(timehist("--jobs 7"), model.lines->str);
	assert_same_text(timehist("--jobs 7 -Sw"), timehist("--jobs 1 -Sw"));
	const char *table = latency("--jobs 5");
	for (int32_t tid = 1; tid <= THREADS; tid++) {
		const struct model_thread *thread = &model.threads[tid];
		uint64_t mean = US(thread->delays) / MAX(thread->delay_count, 1);
		if (thread->delay_count)
			assert_matches(table, format("^t%d:%d \\S+ %" PRIu64 " %.3f ", tid, tid,
						     thread->delay_count, (double)mean / 1e6));
	}
	g_string_free(model.lines, TRUE);
	g_rand_free(model.random);
}
