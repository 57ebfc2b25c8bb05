// A sample sees the threads and mappings of its own moment, wherever the records lie in the file
// and whichever worker gets it.
#include <pthread.h>

#include "support/given.h"
#include "support/stacks.h"

static const struct stack_search ways[] = {
	{ .jobs = 1, .order = CHUNKS_IN_FILE_ORDER },
	{ .jobs = 16, .order = CHUNKS_IN_FILE_ORDER },
	{ .jobs = 2, .order = CHUNKS_BY_CPU },
	{ .jobs = 2, .order = CHUNKS_IN_TIME_ORDER },
};

// A line for each sample, in time order: the thread's name, then MODULE+OFFSET for each frame.
static const char *describe(struct found found)
{
	GString *text = keep(g_string_new(NULL));
	for (size_t i = 0; i < found.count; i++) {
		const struct found_stack *stack = &found.stacks[i];
		g_string_append(text, stack->thread_name);
		for (uint32_t depth = 0; depth < stack->depth; depth++)
			g_string_append_printf(text, " %s+%" G_GINT64_MODIFIER "x",
					       stack->frames[depth].module,
					       stack->frames[depth].offset);
		g_string_append_c(text, '\n');
	}
	return text->str;
}

static void assert_samples(const char *expected)
{
	for (size_t i = 0; i < 2 * G_N_ELEMENTS(ways); i++) {
		write_recording(.pipe = i % 2);
		assert_same_text(describe(search_stacks(&ways[i / 2])), expected);
	}
}

static void given_library(uint64_t time, int32_t pid, const char *path)
{
	given_mmap(.time = time, .pid = pid, .start = 0x1000, .size = 0x1000, .path = path);
}

static void given_app(void)
{
	given_comm(.time = 1, .name = "app", .exec = true);
	given_library(2, DEFAULT_PID, "/old.so");
}

TEST(a_late_sample_uses_the_mapping_live_at_its_timestamp)
{
	given_app();
	given_library(30, DEFAULT_PID, "/new.so");
	given_sample(.time = 40, .ip = 0x1020);
	given_sample(.time = 20, .ip = 0x1010, .cpu = 1);
	assert_samples("app old.so+10\napp new.so+20\n");
}

TEST(a_mapping_that_comes_a_round_late_still_serves_its_samples)
{
	given_app();
	given_round();
	given_sample(.time = 20, .ip = 0x1010);
	given_sample(.time = 40, .ip = 0x1020);
	given_round();
	given_library(30, DEFAULT_PID, "/new.so");
	given_round();
	assert_samples("app old.so+10\napp new.so+20\n");
}

TEST(without_rounds_a_mapping_may_come_megabytes_late)
{
	given_app();
	GString *expected = keep(g_string_new(NULL));
	static const uint8_t filler[30000];
	for (uint64_t i = 0; i < 400; i++) {
		given_sample(.time = 100 + i, .ip = 0x1010);
		given_record(.type = PERF_RECORD_TEXT_POKE, .time = 100 + i, .body = filler,
			     .size = sizeof(filler));
		g_string_append(expected, "app new.so+10\n");
	}
	given_library(30, DEFAULT_PID, "/new.so");
	assert_samples(expected->str);
}

TEST(a_sample_before_its_mapping_is_in_no_module)
{
	given_comm(.time = 1, .name = "app");
	given_library(30, DEFAULT_PID, "/new.so");
	given_sample(.time = 20, .ip = 0x1010);
	assert_samples("app [unknown]+1010\n");
}

TEST(a_remap_leaves_both_ends_of_the_old_mapping)
{
	given_comm(.time = 1, .name = "app");
	given_mmap(.time = 2, .start = 0x1000, .size = 0x3000, .pgoff = 0x5000, .path = "/wide.so");
	given_mmap(.time = 3, .start = 0x2000, .size = 0x1000, .path = "/narrow.so");
	given_sample(.time = 4, .chain = WORDS(PERF_CONTEXT_USER, 0x1010, 0x2020, 0x3030, 0x4040));
	assert_samples("app wide.so+5010 narrow.so+20 wide.so+7030 [unknown]+4040\n");
}

TEST(a_forked_child_has_a_copy_of_the_mappings_of_that_moment)
{
	given_app();
	given_sample(.time = 30, .pid = 200, .ip = 0x1010, .cpu = 1); // Ahead of its FORK.
	given_fork(.time = 10, .pid = 200);
	given_library(20, DEFAULT_PID, "/parent.so");
	given_library(40, 200, "/child.so");
	given_sample(.time = 50, .ip = 0x1020);
	given_sample(.time = 60, .pid = 200, .ip = 0x1030);
	assert_samples("app old.so+10\napp parent.so+20\napp child.so+30\n");
}

TEST(threads_share_mappings_but_not_names)
{
	given_app();
	given_fork(.time = 10, .tid = 101);
	given_sample(.time = 15, .tid = 101, .ip = 0x1010);
	given_comm(.time = 20, .tid = 101, .name = "helper");
	given_mmap(.time = 30, .tid = 101, .start = 0x1000, .size = 0x1000, .path = "/new.so");
	given_sample(.time = 40, .ip = 0x1020);
	given_sample(.time = 50, .tid = 101, .ip = 0x1030);
	assert_samples("app old.so+10\napp new.so+20\nhelper new.so+30\n");
}

TEST(threads_keep_the_mappings_after_the_main_thread_exits)
{
	given_app();
	given_fork(.time = 10, .tid = 101);
	given_exit(.time = 20);
	for (uint64_t round = 0; round < 4; round++) {
		given_sample(.time = 1000000000 * (round + 1), .tid = 101, .ip = 0x1010);
		given_round();
	}
	assert_samples("app old.so+10\napp old.so+10\napp old.so+10\napp old.so+10\n");
}

TEST(exec_changes_the_child_and_leaves_the_parent_alone)
{
	given_app();
	given_fork(.time = 10, .pid = 200);
	given_comm(.time = 30, .pid = 200, .name = "tool", .exec = true);
	given_library(31, 200, "/tool");
	given_sample(.time = 20, .pid = 200, .ip = 0x1010, .cpu = 1);
	given_sample(.time = 40, .pid = 200, .ip = 0x1020);
	given_sample(.time = 50, .ip = 0x1030);
	assert_samples("app old.so+10\ntool tool+20\napp old.so+30\n");
}

TEST(an_exit_that_lies_ahead_of_the_exec_takes_nothing_away)
{
	given_app();
	given_exit(.time = 50, .pid = 200, .cpu = 1);
	given_fork(.time = 10, .pid = 200);
	given_comm(.time = 20, .pid = 200, .name = "tool", .exec = true);
	given_library(21, 200, "/tool");
	given_sample(.time = 40, .pid = 200, .ip = 0x1020);
	assert_samples("tool tool+20\n");
}

TEST(a_reused_pid_inherits_nothing_from_its_last_owner)
{
	given_app();
	given_fork(.time = 10, .pid = 200);
	given_comm(.time = 11, .pid = 200, .name = "first", .exec = true);
	given_mmap(.time = 12, .pid = 200, .start = 0x5000, .size = 0x1000, .path = "/first");
	given_exit(.time = 30, .pid = 200);
	given_fork(.time = 40, .pid = 200);
	given_sample(.time = 50, .pid = 200, .chain = WORDS(PERF_CONTEXT_USER, 0x1010, 0x5020));
	given_sample(.time = 20, .pid = 200, .ip = 0x5010, .cpu = 1);
	assert_samples("first first+10\napp old.so+10 [unknown]+5020\n");
}

// Each round maps another library over the last; its samples, from four CPUs, lie on both sides
// of that. Returns what describe() should give.
static const char *given_many_remaps(unsigned rounds, unsigned samples_per_round)
{
	given_event(.sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_RAW);
	given_comm(.time = 1, .name = "app");
	given_library(2, DEFAULT_PID, "/0.so");
	static const uint8_t ballast[4000]; // Chunks are cut by size.
	GString *expected = keep(g_string_new(NULL));
	for (uint64_t round = 0; round < rounds; round++) {
		uint64_t start = 100 + round * samples_per_round * 2;
		for (unsigned cpu = 0; cpu < 4; cpu++)
			for (uint64_t i = cpu; i < samples_per_round; i += 4)
				given_sample(.time = start + 2 * i, .cpu = cpu, .ip = 0x1010,
					     .raw = ballast, .raw_size = sizeof(ballast));
		given_library(start + samples_per_round - 1, DEFAULT_PID,
			      format("/%u.so", (unsigned)round + 1));
		given_round();
		for (unsigned i = 0; i < samples_per_round; i++)
			g_string_append_printf(expected, "app %u.so+10\n",
					       (unsigned)round + (2 * i >= samples_per_round));
	}
	return expected->str;
}

static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	unsigned chunks_begun;
	bool was_overtaken;
} stall = { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };

#define OVERTAKING_CHUNKS 3

// Holds up the first chunk until others have gone by. The limit only turns a hang into a failure.
static void stall_first_chunk(const struct chunk *chunk G_GNUC_UNUSED)
{
	struct timespec limit = { .tv_sec = time(NULL) + 60 };
	pthread_mutex_lock(&stall.lock);
	if (stall.chunks_begun++ == 0) {
		while (stall.chunks_begun <= OVERTAKING_CHUNKS &&
		       pthread_cond_timedwait(&stall.changed, &stall.lock, &limit) == 0)
			continue;
		stall.was_overtaken = stall.chunks_begun > OVERTAKING_CHUNKS;
	}
	pthread_cond_signal(&stall.changed);
	pthread_mutex_unlock(&stall.lock);
}

static const enum chunk_order orders[] = { CHUNKS_IN_FILE_ORDER, CHUNKS_BY_CPU,
					   CHUNKS_IN_TIME_ORDER };

TEST_EACH(a_stalled_worker_still_sees_the_mappings_of_its_samples, orders)
{
	const char *expected = given_many_remaps(100, 100);
	write_recording();
	struct found found = find_stacks(.order = orders[_i], .before_chunk = stall_first_chunk);
	ck_assert(stall.was_overtaken);
	assert_same_text(describe(found), expected);
}
