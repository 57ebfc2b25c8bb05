// --wall: every nanosecond of each thread is in one state, and no wait is made up.
#include <inttypes.h>

#include "ingest/format/record.h"
#include "support/given_draft.h"
#include "support/given_wall.h"

#define RECORD_LINE                                                                                \
	"perf record -e cpu-clock/freq=999/,sched:sched_switch,sched:sched_waking "                \
	"--switch-events --call-graph dwarf"

// Each row as its microseconds and its fields, with commas between.
static const char *rows(const char *fields, const char *options)
{
	return shell_ok("fastreport --wall --symfs . -q -g none -t , -F period,%s %s | "
			"sed -E '/^$/d; s/ *, */,/g; s/^ *//; s/ *$//; s/000,/,/'",
			fields, options);
}

static const char *folded(const char *options)
{
	return shell_ok("fastreport export --format folded --symfs . %s | sed 's/000$//'", options);
}

TEST(a_sleep_is_split_at_its_wake_up_and_booked_to_the_code_that_waited)
{
	write_lock_and_disk();
	assert_same_text(rows("comm,state,waker,symbol", ""),
			 "800,t101,sleeping,t102,[.] update\n"
			 "500,t102,uninterruptible,[interrupt],[.] save\n"
			 "480,t102,running,N/A,[.] [not sampled]\n"
			 "160,t101,running,N/A,[.] parse\n"
			 "30,t101,waiting for a CPU,N/A,[.] update\n"
			 "20,t102,waiting for a CPU,N/A,[.] save\n"
			 "10,t101,running,N/A,[.] print\n");
	assert_matches(squeeze(fastreport_ok(WITH_JIT_NAMES, "-s", "state", "-g", "none")),
		       "^40.00% 1 800.00 us 800.00 us sleeping$");
	assert_matches(squeeze(fastreport_ok(WITH_JIT_NAMES, "--wall")),
		       "^# Overhead Count Mean Max Command State Symbol$");
	assert_contains(fastreport_ok(WITH_JIT_NAMES, "--wall", "--children"), "Children");
}

TEST(a_waker_s_stack_is_joined_to_the_sleeper_s_and_an_interrupt_has_only_its_own)
{
	write_lock_and_disk();
	const char *stacks = folded("--wakers");
	assert_contains(stacks, "t101;main;update;pthread_mutex_lock;futex_wait;[sleeping];"
				"[woken by t102];main;release;futex_wake 800\n");
	assert_contains(stacks, "t102;main;save;submit_bio_wait;[uninterruptible];"
				"[woken by [interrupt]];asm_common_interrupt;disk_done 500\n");
	assert_contains(folded("--wall"), "futex_wait;[sleeping] 800\n");
	assert_same_text(rows("symbol", "--wakers"), rows("symbol", ""));
}

TEST(an_image_colours_code_as_the_state_that_has_most_of_its_time)
{
	write_lock_and_disk();
	const char *image = fastreport_ok("flamegraph", WITH_JIT_NAMES, "--wakers", "--format",
					  "svg", "-o", "-");
	// Orange, blue, red and green.
	assert_matches(image, "<title>parse .*fill=\"#f...[5-7].\"");
	assert_matches(image, "<title>update .*fill=\"#[89a]...[ef].\"");
	assert_matches(image, "<title>save .*fill=\"#[ef].[89a].[89a].\"");
	assert_matches(image, "<title>release .*fill=\"#[89a].[cd].[9a].\"");
	assert_contains(image, ">waiting for a CPU</text>");
}

static const struct {
	uint8_t context;
	const char *stack, *waker;
} wakers[] = {
	{ IN_THREAD, "other", "t102,102" },
	{ IN_HARDIRQ, "other;k:asm_sysvec_apic_timer_interrupt;k:hrtimer_wakeup", "[timer],N/A" },
	{ IN_SOFTIRQ, "other;k:handle_softirqs;k:call_timer_fn", "[timer],N/A" },
	{ IN_SOFTIRQ, "other;k:handle_softirqs;k:net_rx_action", "[softirq],N/A" },
	{ IN_HARDIRQ | IN_SOFTIRQ, "other;k:hrtimer_nanosleep;k:irq", "[interrupt],N/A" },
	{ .waker = "[unknown],N/A" },
};

TEST_EACH(an_interrupted_thread_is_never_the_waker, wakers)
{
	given_wall_events();
	given_start(1000, 101);
	given_start(1000, 102);
	given_leaving(1100, 101, SLEEPING, "main");
	if (wakers[_i].stack)
		given_wake(1500, 102, wakers[_i].context, wakers[_i].stack, 101);
	given_arrival(1500, 101);
	write_recording();
	assert_contains(rows("waker,waker_tid", ""), format("400,%s\n", wakers[_i].waker));
	ck_assert_int_eq(strstr(folded("--wakers"), "other") != NULL, _i == 0);
}

// The host's id of 101 is the container's id of 102.
TEST(wakers_are_found_in_a_container_with_its_own_ids)
{
	given_wall_events();
	given_host_ids(1);
	for (int32_t tid = 101; tid <= 103; tid++)
		given_start(1000, tid);
	given_leaving(1000, 101, SLEEPING, "main");
	given_leaving(1000, 102, SLEEPING, "main");
	given_wake(1100, 103, IN_THREAD, "main", 100); // It is outside.
	given_wake(1200, 103, IN_THREAD, "main", 101);
	given_arrival(1210, 101);
	given_wake(1500, OUTSIDER, IN_THREAD, "k:sys_x", 102);
	given_arrival(1520, 102);
	write_recording();
	const char *expected = "500,t102,sleeping,[unknown]\n200,t101,sleeping,t103\n"
			       "20,t102,waiting for a CPU,N/A\n10,t101,waiting for a CPU,N/A\n";
	assert_same_text(rows("comm,state,waker", "-S main"), expected);
	shell_ok("for i in 1 2; do fastreport merge --symfs . --wall perf.data --shard $i/2 "
		 "-o $i.pb.gz; done");
	assert_same_text(rows("comm,state,waker", "-S main -i 1.pb.gz -i 2.pb.gz"), expected);
}

static const struct {
	const char *stack, *row;
} waiting_code[] = {
	{ "main;LockAcquireExtended;ProcSleep;WaitLatch;WaitEventSetWait", "LockAcquireExtended" },
	{ "main;flush_log;pg_usleep", "flush_log" },
	{ "main;run_loop;uv__io_poll", "run_loop" },
	{ "main;take_job;os::PlatformEvent::park(long)", "take_job" },
	{ "main;save;PyThread_acquire_lock_timed", "save" },
	{ "main;wait_for_reply;cond_wait", "wait_for_reply" },
	{ "main;XactLockTableWait", "XactLockTableWait" },
	{ "main;set_event", "set_event" },
	{ "thread_wait;pthread_cond_wait", "thread_wait" },
};

TEST_EACH(a_function_whose_name_only_says_that_it_waits_is_not_the_row, waiting_code)
{
	given_wall_events();
	given_start(1000, 101);
	given_leaving(1000, 101, SLEEPING, format("%s;k:futex_wait", waiting_code[_i].stack));
	given_arrival(1500, 101);
	write_recording();
	assert_same_text(rows("symbol", ""), format("500,[.] %s\n", waiting_code[_i].row));
}

TEST(filters_see_the_code_that_waited_and_cut_stretches_at_their_times)
{
	write_lock_and_disk();
	assert_same_text(rows("state", "-S update"), "800,sleeping\n30,waiting for a CPU\n");
	assert_same_text(rows("comm", "--tid 102"), "1000,t102\n");
	assert_same_text(rows("symbol", "--comms t101 --focus '\\[sleeping' --hide update"),
			 "800,[.] main\n");
	assert_same_text(rows("state", "--time 0.0015,0.001799999 --tid 102"),
			 "200,uninterruptible\n80,running\n20,waiting for a CPU\n");
	assert_same_text(rows("time", "--time-quantum 400us --focus '\\[sleeping'"),
			 "400,0.001200\n300,0.001600\n100,0.000800\n");
	assert_contains(fastreport("--wall", "--cpu", "0").err, "a thread that waits has none");
	assert_contains(fastreport("--off-cpu", "-s", "state").err, "cannot be used with");
}

TEST_LOOP(max_stack_cuts_a_recording_and_its_saved_profile_alike, 4)
{
	write_lock_and_disk();
	shell_ok("fastreport merge perf.data --wakers --symfs . -o saved");
	g_autofree char *direct = g_strdup_printf("--wakers --max-stack %d", _i);
	g_autofree char *saved = g_strdup_printf("%s -i saved", direct);
	assert_same_text(folded(direct), folded(saved));
	assert_same_text(rows("state,symbol", direct), rows("state,symbol", saved));
	if (_i == 2)
		assert_contains(folded(direct), "limit];pthread_mutex_lock;futex_wait;[sleeping];"
						"[woken by t102];release;futex_wake 800\n");
}

TEST(saved_profiles_and_shards_keep_states_and_wakers)
{
	write_lock_and_disk();
	const char *fields = "count,max,state,waker,waker_tid,symbol";
	shell_ok("fastreport merge --symfs . --wall perf.data -o wall.pb.gz; for i in 1 2; do "
		 "fastreport merge --symfs . --wakers perf.data --shard $i/2 -o $i.pb.gz; done; "
		 "fastreport merge 1.pb.gz 2.pb.gz -o wakers.pb.gz; "
		 "fastreport merge --symfs . perf.data -o plain.pb.gz");
	assert_same_text(rows(fields, "-i wall.pb.gz"), rows(fields, ""));
	assert_same_text(rows(fields, "-i wakers.pb.gz"), rows(fields, ""));
	assert_same_text(folded("--wakers -i wakers.pb.gz"), folded("--wakers"));
	assert_contains(fastreport("--wakers", "-i", "wall.pb.gz").err, "the stacks of wakers");
	assert_contains(fastreport("-s", "state", "-i", "plain.pb.gz").err, "wall-clock time");
}

#define UNSPLIT "sleeping or waiting for a CPU"

// Of its three sleeps of 500 us, the first is seen to end after 400.
static void write_unseen_wake_ups(void)
{
	given_wall_events();
	given_start(1000, 101);
	given_start(1000, 102);
	for (uint64_t time = 1000; time < 4000; time += 1000) {
		given_leaving(time + 100, 101, SLEEPING, "main;nap");
		if (time == 1000)
			given_wake(time + 500, 102, IN_THREAD, "main", 101);
		given_arrival(time + 600, 101);
	}
	given_leaving(3700, 101, UNINTERRUPTIBLE, "main;save");
	given_arrival(3900, 101);
	write_recording();
}

TEST(a_sleep_whose_wake_up_was_not_recorded_has_a_state_that_says_so)
{
	write_unseen_wake_ups();
	fastreport_ok("merge", WITH_JIT_NAMES, "--wall", "perf.data", "-o", "saved");
	const char *const inputs[] = { "-S nap,save", "-S nap,save -i saved" };
	for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
		assert_same_text(rows("state,symbol", inputs[i]),
				 "1000," UNSPLIT ",[.] nap\n400,sleeping,[.] nap\n"
				 "200,uninterruptible or waiting for a CPU,[.] save\n"
				 "100,waiting for a CPU,[.] nap\n");
	assert_contains(folded("--wall"), "t101;main;nap;[" UNSPLIT "] 1000\n");
	assert_same_text(rows("symbol", "--focus '\\[sleeping'"), "1400,[.] nap\n");
	assert_contains(fastreport_ok("flamegraph", "--wall", "--format", "svg", "-o", "-"),
			">" UNSPLIT "</text>");
	assert_contains(
		fastreport_ok("export", WITH_JIT_NAMES, "--wall", "--format", "firefox", "-o", "-"),
		"\"" UNSPLIT " in nap\"");
}

TEST(a_wait_stays_one_if_only_some_of_its_wake_ups_were_recorded)
{
	write_unseen_wake_ups();
	const char *page = squeeze(fastreport_ok("waits", WITH_JIT_NAMES));
	assert_contains(page, "1.00 ms 17.2% " UNSPLIT ": no wake-up was recorded");
	assert_contains(page, "1. 1.40 ms sleeping: 3 waits, mean 466.67 us, max 500.00 us\n"
			      "of that 1.00 ms " UNSPLIT "\n");
	assert_contains(page, "2. 200.00 us uninterruptible or waiting for a CPU: 1 wait,");
	const char *json = fastreport_ok("waits", "--json");
	assert_contains(json, "\"unknown_wakers\": 3,");
	assert_contains(json, "\"unsplit_ns\": 1000000,");
}

TEST_LOOP(only_a_recording_of_all_cpus_tells_that_a_thread_was_never_woken, 2)
{
	given_wall_events();
	given_start(1000, 101);
	given_leaving(1000, 101, SLEEPING, "main");
	given_record(.type = _i ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH, .tid = 7,
		     .time = US(1500), .body = &(uint64_t){ 0 }, .size = _i ? 8 : 0);
	write_recording();
	assert_same_text(rows("state", ""), _i ? "500,sleeping\n" : "500," UNSPLIT "\n");
}

// Some kernels also hand a wake-up to the events of the thread that is woken.
TEST(a_waker_outside_the_recording_is_unknown_even_if_its_wake_up_is_seen)
{
	given_wall_events();
	given_start(1000, 101);
	given_leaving(1000, 101, SLEEPING, "main");
	given_wake(1400, 999, IN_THREAD, "k:pipe_write", 101);
	given_arrival(1500, 101);
	write_recording();
	assert_same_text(rows("state,waker", ""),
			 "400,sleeping,[unknown]\n100,waiting for a CPU,N/A\n");
}

static const char *query(const char *options, const char *sql)
{
	shell_ok("fastreport export --format sqlite --symfs . -o wall.db %s", options);
	return run_ok(require_tool("sqlite3"), "-separator", ",", "-nullvalue", "N/A", "wall.db",
		      sql);
}

TEST(each_stretch_is_a_row_in_sql)
{
	write_lock_and_disk();
	assert_same_text(
		query("--wall",
		      "SELECT time / 1000, period / 1000, state, symbol, waker, waker_tid "
		      "FROM samples WHERE tid = 101 AND state != 'running' ORDER BY sample_id"),
		"1100,800,sleeping,update,t102,102\n1900,30,waiting for a CPU,update,N/A,N/A\n");
	assert_same_text(
		query("--wakers",
		      "WITH RECURSIVE up (id) AS (SELECT stack_id FROM samples "
		      "WHERE state = 'sleeping' UNION ALL "
		      "SELECT caller_id FROM frames JOIN up ON frame_id = id) "
		      "SELECT (SELECT symbol FROM frames WHERE frame_id = id) FROM up LIMIT 6"),
		"futex_wake\nrelease\nmain\n[woken by t102]\n[sleeping]\nfutex_wait\n");
}

static const char *const sql_options[] = { "",
					   "--tid 102",
					   "--time 0.0015,0.0018",
					   "--hide update",
					   "--only save",
					   "-i perf.data -i other.data" };

TEST_EACH(sums_in_sql_equal_the_report_s, sql_options)
{
	write_lock_and_disk();
	shell_ok("cp perf.data other.data");
	const char *options = sql_options[_i];
	const char *sums =
		query(format("--wall %s", options),
		      "SELECT sum(period), count(*), comm, state, waker, symbol FROM samples "
		      "GROUP BY 3, 4, 5, 6 ORDER BY 3, 4, 5, 6");
	ck_assert_str_ne(sums, "");
	write_text("sums", sums);
	assert_same_text(
		shell_ok("sort sums"),
		shell_ok("fastreport --wall --symfs . -q -g none -t , "
			 "-F period,count,comm,state,waker,symbol %s | "
			 "sed -E '/^$/d; s/ *, */,/g; s/^ *| *$//g; s/\\[[.k]\\] //' | sort",
			 options));
}

// `update` runs for 100 us. It then sleeps, unless `sleep` is 0. `idle` takes the rest of 10 ms.
static void write_run(const char *path, uint64_t sleep)
{
	given_wall_events();
	given_start(1000, 101);
	given_tick(1000, 101, "main;update");
	if (sleep) {
		given_leaving(1100, 101, SLEEPING, "main;update");
		given_arrival(1100 + sleep, 101);
	}
	given_leaving(1100 + sleep, 101, SLEEPING, "main;idle");
	given_arrival(11000, 101);
	write_recording(.path = path);
	shell_ok("fastreport merge --wall --symfs . %s -o %s.pb.gz", path, path);
	forget_recording();
}

TEST(a_diff_has_states_and_never_takes_a_wait_for_noise)
{
	write_run("old", 8000);
	write_run("new", 0);
	const char *const inputs[] = { "old.pb.gz new.pb.gz", "--wall old.pb.gz new" };
	for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++) {
		const char *table = squeeze(shell_ok("fastreport diff --symfs . %s", inputs[i]));
		assert_matches(table, "^80.00% -80.00% sleeping or .* update$");
		assert_matches(table, "^1.00% \\+0.00%~ running .* update$");
	}
	const char *line = "fastreport diff -s symbol %s old.pb.gz new.pb.gz";
	assert_matches(squeeze(shell_ok(line, "")), "^81.00% -80.00% \\[.\\] update$");
	assert_matches(squeeze(shell_ok(line, "--children")), "^81.00% -80.00% \\[.\\] update$");
	assert_matches(squeeze(shell_ok(line, "-c ratio")), "^81.00% 0.012346 \\[.\\] update$");
}

TEST(a_single_wait_that_grows_in_every_run_is_a_change_of_cost)
{
	for (unsigned run = 0; run < 3; run++) {
		write_run(format("old%u", run), 2000 + run);
		write_run(format("new%u", run), 4000 + run);
	}
	const char *table = squeeze(
		shell_ok("fastreport diff --skip-noise --base old?.pb.gz --new new?.pb.gz"));
	assert_matches(table, "sleeping .* update$");
}

TEST(a_thread_is_unknown_from_the_start_until_it_is_seen)
{
	given_wall_events();
	for (int32_t tid = 101; tid <= 102; tid++)
		given_comm(.tid = tid, .name = format("t%d", tid));
	given_start(1000, 103);
	given_wake(1200, 103, IN_THREAD, "main", 101);
	given_wake(1250, 103, IN_THREAD, "main", 999); // It is outside the recording.
	given_arrival(1300, 101);
	given_leaving(1400, 101, SLEEPING, "main");
	given_end(2000, 103);
	write_recording();
	assert_same_text(rows("comm,state,waker", ""),
			 "1000,t102,unknown,N/A\n1000,t103,running,N/A\n"
			 "600,t101," UNSPLIT
			 ",[not woken]\n300,t101,unknown,N/A\n100,t101,running,N/A\n");
}

// Through a pipe, so that the file's own times say nothing.
TEST(a_process_that_hung_before_perf_was_attached_is_unknown_throughout)
{
	given_wall_events();
	given_comm(.name = "hung");
	given_command_line("perf record -p 100 -- sleep 2");
	write_recording();
	assert_same_text(rows("comm,state", "-i - < <(cat perf.data)"), "2000000,hung,unknown\n");
}

// The kernel gives a loss the layout of the next record, and a clock's has no CPU.
TEST(a_loss_is_placed_by_the_id_of_its_event_if_it_names_no_cpu)
{
	given_wall_events();
	draft_get()->events[3].attr.sample_type &= ~(uint64_t)PERF_SAMPLE_CPU;
	given_record(.type = RECORD_ID_INDEX, .size = 40,
		     .body = (uint64_t[]){ 1, given_event_id(3), 0, 0, 0 });
	given_start(1000, 101);
	given_leaving(1100, 101, SLEEPING, "main");
	given_lost(.event = 3, .time = US(2000), .count = 7);
	given_arrival(3000, 101);
	write_recording();
	assert_same_text(rows("state", ""), "1900,unknown\n100,running\n");
}

// Had it slept on, this would be one wait of 1900.
TEST(time_from_a_loss_on_is_unknown_until_the_thread_is_seen_again)
{
	given_wall_events();
	given_start(1000, 101);
	given_start(1000, 102);
	given_leaving(1100, 101, SLEEPING, "main");
	given_tick(1400, 102, "main");
	given_tick(1500, 102, "main");
	given_lost(.time = US(2000), .count = 7);
	given_tick(2100, 102, "main");
	given_wake(2900, 102, IN_THREAD, "main", 101);
	given_arrival(3000, 101);
	write_recording();
	assert_same_text(rows("comm,state,waker", ""),
			 "1600,t101,unknown,N/A\n1300,t102,running,N/A\n700,t102,unknown,N/A\n"
			 "300,t101," UNSPLIT ",[unknown]\n100,t101,running,N/A\n");
}

TEST(records_that_contradict_each_other_give_unknown_time)
{
	given_wall_events();
	given_start(1000, 101);
	given_arrival(1010, 101); // It has not left.
	given_leaving(1100, 101, SLEEPING, "main");
	given_tick(1300, 101, "main"); // It has not come back.
	given_record(.time = US(1400), .tid = 101, .type = PERF_RECORD_SWITCH,
		     .misc = PERF_RECORD_MISC_SWITCH_OUT); // No sample tells why.
	given_arrival(1800, 101);
	given_end(1900, 101);
	given_leaving(1910, 101, ZOMBIE, "k:do_exit");
	given_start(5000, 102);
	write_recording();
	assert_same_text(rows("state", ""), "610,unknown\n290,running\n");
}

#define THREADS 70

// Adds up the microseconds in each state: running, runnable and sleeping.
static void given_random_threads(uint64_t spent[3])
{
	g_autoptr(GRand) random = g_rand_new_with_seed(18);
	int states[THREADS] = { 0 };
	given_wall_events();
	given_record(.type = PERF_RECORD_SWITCH_CPU_WIDE, .pid = IDLE_PID, .time = US(1000),
		     .body = &(uint64_t){ 0 }, .size = 8);
	for (int i = 0; i < THREADS; i++)
		given_start(1000, 101 + i);
	for (uint64_t time = 1001; time <= 9000; time++) {
		for (int i = 0; i < THREADS; i++)
			spent[states[i]]++;
		int i = g_rand_int_range(random, 0, THREADS),
		    choice = g_rand_int_range(random, 0, 3);
		const char *stack = format("main;f%d", g_rand_int_range(random, 0, 5));
		if (states[i] == 2)
			given_wake(time, 101 + choice, IN_THREAD, stack, 101 + i);
		else if (states[i] == 1)
			given_arrival(time, 101 + i);
		else if (choice)
			given_leaving(time, 101 + i, choice == 1 ? PREEMPTED : SLEEPING, stack);
		else
			given_tick(time, 101 + i, stack);
		states[i] = states[i] ? states[i] - 1 : choice;
		if (time % 500 == 0)
			given_round();
	}
	write_recording();
}

TEST(every_thread_adds_up_to_its_life_for_any_number_of_jobs)
{
	uint64_t spent[3] = { 0 };
	given_random_threads(spent);
	const char *const names[] = { "running", "waiting for a CPU", "sleeping" };
	const char *states = rows("state", "");
	for (int state = 0; state < 3; state++)
		assert_contains(states, format("%" PRIu64 ",%s\n", spent[state], names[state]));
	ck_assert_uint_eq(count_occurrences(rows("pid", ""), "8000,"), THREADS);
	const char *const views[] = { "report --wakers -s pid,waker_tid,symbol", "waits --json",
				      "export --wall --format firefox",
				      "export --wakers --format sqlite | cksum",
				      "merge --wakers -o - | cksum" };
	for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
		g_auto(GStrv) words = g_strsplit(views[i], " ", 2);
		const char *line = "fastreport %s --symfs . -i perf.data %s %s";
		assert_same_text(shell_ok(line, words[0], "--jobs 5 --split cpu", words[1]),
				 shell_ok(line, words[0], "--jobs 1", words[1]));
	}
}

static const char *const lacks[] = { "sched:sched_switch;", "sched:sched_waking;", "cpu-clock;",
				     "switch events;", "some samples of sched:sched_switch" };

TEST_EACH(a_recording_that_lacks_an_event_gets_the_line_to_record, lacks)
{
	given_wall_events();
	struct perf_event_attr *switches = &draft_get()->events[0].attr;
	if (_i < 2)
		draft_get()->events[2 * _i].attr.sample_type &= ~(uint64_t)PERF_SAMPLE_RAW;
	if (_i == 2)
		draft_get()->events[3].attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	for (int event = 0; _i == 3 && event < 3; event++)
		draft_get()->events[event].attr.context_switch = 0;
	switches->freq = _i == 4;
	write_recording();
	struct outcome outcome = fastreport(_i % 2 ? "--wall" : "waits");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, format("perf.data lacks %s", lacks[_i]));
	assert_contains(outcome.err, "`" RECORD_LINE "`");
}
