// fastreport waits: who waited where, who ended it, and what held that one up.
#include <jansson.h>

#include "support/given_wall.h"

#define LOCK "main;update;pthread_mutex_lock;k:futex_wait"
#define UNLOCK "main;commit;pthread_mutex_unlock;k:futex_wake"
#define TAKE_JOB "main;take_job;pthread_cond_wait;k:futex_wait"
#define DISK "k:asm_common_interrupt;k:disk_done"

// What a path of keys and indexes leads to, as in "waits/0/state".
static json_t *at(json_t *json, const char *path)
{
	g_auto(GStrv) keys = g_strsplit(path, "/", 0);
	for (char **key = keys; *key; key++)
		json = json_is_array(json) ? json_array_get(json, strtoul(*key, NULL, 10))
					   : json_object_get(json, *key);
	ck_assert_msg(json, "nothing is at %s", path);
	return json;
}

static const char *text_at(json_t *json, const char *path)
{
	return keep(json_dumps(at(json, path), JSON_COMPACT | JSON_ENCODE_ANY));
}

static json_t *waits_as_json(void)
{
	json_t *json = json_loads(fastreport_ok("waits", "--json", WITH_JIT_NAMES), 0, NULL);
	ck_assert_ptr_nonnull(json);
	return json;
}

// 101 waits for a lock of 102, which waits for a pipe of 103, which waits for the disk and then
// computes. 104 and 105 have nothing to do, and 106 waits for all to end.
static void given_chain(void)
{
	given_wall_events();
	for (int32_t tid = 101; tid <= 106; tid++)
		given_start(1000, tid);
	given_leaving(1000, 101, SLEEPING, LOCK);
	given_leaving(1000, 102, SLEEPING, "main;fetch;k:pipe_read");
	given_leaving(1000, 103, UNINTERRUPTIBLE, "main;load;k:submit_bio_wait");
	given_leaving(1000, 104, SLEEPING, TAKE_JOB);
	given_leaving(1000, 105, SLEEPING, TAKE_JOB);
	given_leaving(1000, 106, SLEEPING, "main;pthread_join;k:futex_wait");
	given_wake(8000, 199, IN_HARDIRQ, DISK, 103);
	given_arrival(8000, 103);
	given_tick(8001, 103, "main;unpack");
	given_wake(10000, 103, IN_THREAD, "main;reply;k:pipe_write", 102);
	given_arrival(10000, 102);
	given_wake(11000, 102, IN_THREAD, UNLOCK, 101);
	given_arrival(11000, 101);
	write_recording();
}

TEST(a_chain_is_followed_to_its_end)
{
	given_chain();
	g_autoptr(GString) page = g_string_new(squeeze(fastreport_ok("waits", WITH_JIT_NAMES)));
	assert_contains(page->str, "1. 10.00 ms sleeping: 1 wait, mean 10.00 ms, max 10.00 ms\n"
				   "who t101 (thread 101)\n"
				   "where pthread_mutex_lock < update < main\n"
				   "ended by 100% t102 in pthread_mutex_unlock < commit < main\n"
				   "meanwhile 70% t102, sleeping in fetch < main\n"
				   "for t103, uninterruptible in load < main\n"
				   "for [interrupt]\n"
				   "20% t102, sleeping in fetch < main\n"
				   "for t103, running in unpack\n"
				   "10% t102, running\n");
	assert_contains(page->str, "20.00 ms pool: t104, t105 (2 threads) in pthread_cond_wait");
	assert_contains(page->str, "10.00 ms joining: t106 (thread 106) in pthread_join");
	assert_contains(page->str,
			"Still blocked at the end\n10.00 ms t104 (104), t105 (105), idle");
	assert_contains(fastreport_ok("waits", WITH_JIT_NAMES, "-n", "1"),
			"and 2 more, of 16.00 ms in all");
}

TEST(chains_that_end_in_one_call_are_one)
{
	given_wall_events();
	given_start(1000, 101);
	given_start(1000, 102);
	given_leaving(1000, 101, SLEEPING, LOCK);
	given_leaving(1000, 102, UNINTERRUPTIBLE, "main;save;k:folio_wait_writeback");
	given_arrival(4000, 102);
	given_leaving(4000, 102, UNINTERRUPTIBLE, "main;save;k:submit_bio_wait");
	given_arrival(11000, 102);
	given_wake(11000, 102, IN_THREAD, UNLOCK, 101);
	write_recording();
	assert_contains(
		squeeze(fastreport_ok("waits", WITH_JIT_NAMES)),
		"meanwhile 100% t102, uninterruptible or waiting for a CPU in save < main\n");
}

TEST(the_json_has_whole_stacks_and_exact_times)
{
	given_chain();
	json_t *json = waits_as_json();
	ck_assert_str_eq(text_at(json, "observed_ns"), "60000000");
	ck_assert_str_eq(text_at(json, "waits/0/stack"),
			 "[\"futex_wait\",\"pthread_mutex_lock\",\"update\",\"main\"]");
	ck_assert_str_eq(text_at(json, "waits/0/ended_by/0/wakers"), "[\"t102\"]");
	ck_assert_str_eq(text_at(json, "waits/0/chains/0/end"), "\"[interrupt]\"");
	ck_assert_str_eq(text_at(json, "waits/2/total_ns"), "7000000");
	ck_assert_str_eq(text_at(json, "idle/0/idle"), "\"pool\"");
	ck_assert_uint_eq(json_array_size(at(json, "blocked")), 3);
	json_decref(json);
}

TEST(a_saved_profile_has_all_but_the_chains)
{
	given_chain();
	fastreport_ok("merge", WITH_JIT_NAMES, "--wakers", "perf.data", "-o", "saved.pb.gz");
	struct outcome outcome = fastreport("waits", "-i", "saved.pb.gz");
	assert_contains(outcome.out, "t102 in pthread_mutex_unlock < commit");
	assert_lacks(outcome.out, "meanwhile");
	assert_contains(outcome.err, "chains of waits need the times");
}

TEST(a_pool_s_wait_is_not_idle_if_a_lock_is_held_over_it)
{
	given_wall_events();
	for (int32_t tid = 101; tid <= 103; tid++)
		given_start(1000, tid);
	given_leaving(1000, 101, SLEEPING, LOCK);
	given_leaving(1000, 102, SLEEPING, TAKE_JOB);
	given_leaving(1000, 103, SLEEPING, TAKE_JOB);
	given_arrival(5000, 102);
	given_wake(5001, 102, IN_THREAD, UNLOCK, 101);
	write_recording();
	json_t *json = waits_as_json();
	ck_assert_str_eq(text_at(json, "idle"), "[]");
	ck_assert_str_eq(text_at(json, "waits/0/stack/2"), "\"take_job\"");
	json_decref(json);
}

TEST(time_before_a_thread_is_first_seen_does_not_keep_it_from_the_background)
{
	given_wall_events();
	given_comm(.tid = 101, .name = "t101");
	given_start(1000, 102);
	given_arrival(5000, 101);
	given_leaving(5001, 101, SLEEPING, "main;serve;k:do_select");
	given_end(9000, 102);
	write_recording();
	json_t *json = waits_as_json();
	ck_assert_str_eq(text_at(json, "idle/0/idle"), "\"background\"");
	json_decref(json);
}

TEST(a_deadlock_is_listed_even_if_a_signal_ends_it)
{
	given_wall_events();
	for (int32_t tid = 101; tid <= 103; tid++)
		given_start(1000, tid);
	given_leaving(1000, 101, SLEEPING, LOCK);
	given_leaving(1000, 102, SLEEPING, "main;other;pthread_mutex_lock;k:futex_wait");
	given_wake(9000, 103, IN_THREAD, "main;kill;k:send_signal_locked", 101);
	given_arrival(9000, 101);
	given_end(9010, 101);
	given_end(9500, 103);
	write_recording();
	const char *page = squeeze(fastreport_ok("waits", WITH_JIT_NAMES));
	assert_contains(page,
			"Still blocked at the end\n"
			"8.50 ms t102 (102) in pthread_mutex_lock < other < main\n"
			"8.00 ms t101 (101), until it exited, in pthread_mutex_lock < update");
	assert_lacks(page, "meanwhile");
}

TEST(names_stay_text)
{
	given_wall_events();
	given_start(1000, 101);
	given_comm(.time = US(1000), .tid = 101, .name = "\033[2J\xff");
	given_leaving(1100, 101, SLEEPING, "a\033b");
	given_start(2000, 102);
	write_recording();
	assert_matches(fastreport_ok("waits", WITH_JIT_NAMES), "who +\\\\x1b\\[2J\\\\xff");
	assert_lacks(fastreport_ok("waits", WITH_JIT_NAMES), "\033");
	json_decref(waits_as_json());
}

// The largest wait of that thread in that state.
static json_t *wait_of(json_t *json, const char *thread, const char *state)
{
	for (size_t i = 0; i < json_array_size(at(json, "waits")); i++) {
		json_t *wait = json_array_get(at(json, "waits"), i);
		if (strstr(text_at(wait, "threads"), thread) &&
		    strstr(text_at(wait, "state"), state))
			return wait;
	}
	ck_abort_msg("%s has no wait that is %s in %s", thread, state, text_at(json, "waits"));
}

static const struct {
	const char *thread, *function, *waker;
} planted[] = {
	{ "locker", "wait_for_mutex", "hold_mutex" },
	{ "reader", "wait_for_pipe", "fill_pipe" },
	{ "listener", "wait_for_condition", "signal_condition" },
};

// Each wait is planted for 100 ms. It can last longer, but not less.
PLAIN_TEST(planted_waits_are_found_in_a_real_recording)
{
	const char *program =
		compile(.source = "planted_waits.c", .flags = "-O0 -g -pthread -D_GNU_SOURCE");
	gint64 start = g_get_monotonic_time();
	perf_record(require_perf(0), "perf.data", "-e",
		    "cpu-clock/freq=999/,sched:sched_switch,sched:sched_waking", "--switch-events",
		    "--call-graph", "dwarf,4096", program);
	json_int_t elapsed = 1000 * (g_get_monotonic_time() - start);
	json_t *json = json_loads(fastreport_ok("waits", "--json"), 0, NULL);
	const char *rows =
		squeeze(fastreport_ok("--wall", "-g", "none", "-F", "comm,state,symbol"));
	for (size_t i = 0; i < G_N_ELEMENTS(planted); i++) {
		assert_contains(rows, format("%s sleeping [.] %s\n", planted[i].thread,
					     planted[i].function));
		json_t *wait = wait_of(json, planted[i].thread, "sleeping");
		assert_contains(text_at(wait, "stack"), planted[i].function);
		assert_contains(text_at(wait, "ended_by/0/stack"), planted[i].waker);
		assert_contains(text_at(wait, "chains"), "dawdle");
		ck_assert_int_ge(json_integer_value(at(wait, "total_ns")), 100000000);
		ck_assert_int_lt(json_integer_value(at(wait, "total_ns")), elapsed);
	}
	wait_of(json, "spinner", "waiting for a CPU");
	assert_contains(text_at(json, "blocked"), "lock_forwards");
	assert_contains(text_at(json, "blocked"), "lock_backwards");
	json_decref(json);
}

PLAIN_TEST(a_wait_in_a_stripped_function_goes_to_its_caller)
{
	const char *program = compile(.flags = "-O0 -s -rdynamic",
				      .text = "#include <unistd.h>\n"
					      "static void nameless(void) { usleep(20000); }\n"
					      "void flush_log(void) { nameless(); }\n"
					      "int main(void) { flush_log(); }\n");
	perf_record(require_perf(0), "perf.data", "-e",
		    "cpu-clock/freq=999/,sched:sched_switch,sched:sched_waking", "--switch-events",
		    "--call-graph", "dwarf,4096", program);
	assert_matches(squeeze(fastreport_ok("--wall", "-g", "none", "-F", "state,symbol")),
		       "^sleeping.* flush_log$");
}
