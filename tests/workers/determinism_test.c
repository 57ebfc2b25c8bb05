// A report is the same, byte for byte, for any --jobs and --split.
#include "support/given.h"
#include "support/sampled.h"

static const char *const *const views[] = {
	STRINGS("--children", "-n", "--show-total-period"),
	STRINGS("--no-children", "-g", "fractal,0,caller"),
	STRINGS("--no-children", "-g", "folded,0", "-s", "pid,dso"),
};

static void assert_same_for_any_jobs(const char *path, const char *const *view, const char *part)
{
	const char *const *const ways[] = {
		STRINGS("--jobs", "1", "--split", "time"),
		STRINGS("--jobs", "2", "--split", "time"),
		STRINGS("--jobs", "16", "--split", "time"),
		STRINGS("--jobs", "1", "--split", "cpu"),
		STRINGS("--jobs", "2", "--split", "cpu"),
		STRINGS("--jobs", "16", "--split", "cpu"),
	};
	struct outcome first = { 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
		const char *const *way = ways[i];
		struct outcome report =
			run_command(.argv = STRINGS("fastreport", "report", "--stdio", "-i", path,
						    way[0], way[1], way[2], way[3]),
				    .more_args = view, .must_succeed = true);
		if (i == 0)
			first = report;
		assert_contains(report.out, part);
		assert_same_text(report.out, first.out);
		assert_same_text(report.err, first.err);
	}
}

// Equal periods and few samples for each stack make ties everywhere, and libraries of one name
// in different folders tie even by name.
static void make_recording_full_of_ties(void)
{
	enum {
		PROCESSES = 12,
		LIBRARIES = 6,
		SAMPLES = 6000,
		MAX_DEPTH = 5
	};
	static const uint8_t ballast[3000]; // Chunks are cut by size.
	given_event(.sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_RAW);
	for (int process = 0; process < PROCESSES; process++) {
		given_comm(.time = 1, .pid = 100 + process, .name = format("app-%d", process % 3));
		for (uint64_t i = 0; i < LIBRARIES; i++)
			given_mmap(.time = 2, .pid = 100 + process, .size = 0x1000,
				   .start = 0x1000 * (1 + (i + process) % LIBRARIES),
				   .path = format("/%d/lib%d.so", process % 2, (int)i));
	}
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (uint64_t i = 0; i < SAMPLES; i++) {
		uint64_t chain[1 + MAX_DEPTH] = { PERF_CONTEXT_USER };
		size_t depth = g_rand_int_range(random, 1, MAX_DEPTH + 1);
		for (size_t frame = 1; frame <= depth; frame++)
			chain[frame] = 0x1000ULL * g_rand_int_range(random, 1, LIBRARIES + 2) +
				       0x10ULL * g_rand_int_range(random, 1, 4);
		given_sample(.time = 10 + i, .pid = 100 + g_rand_int_range(random, 0, PROCESSES),
			     .cpu = g_rand_int_range(random, 0, 4), .chain = { chain, 1 + depth },
			     .raw = ballast, .raw_size = sizeof(ballast));
		if (i % 500 == 499)
			given_round();
	}
	write_recording();
}

TEST_EACH(ties_sort_by_content, views)
{
	const char *folder = shared_fixture("ties", make_recording_full_of_ties);
	assert_same_for_any_jobs(format("%s/perf.data", folder), views[_i], "lib5.so");
}

TEST(unwound_stacks_of_several_threads_give_one_report)
{
	const char *recording = record_with_sampler(.argv = STRINGS(compile(.source = "threads.c")),
						    .stack_size = 32768);
	assert_same_for_any_jobs(recording, views[0], "descend");
}

// A pipe's segments are large enough for workers to take them in parts.
TEST(every_record_of_a_shared_chunk_counts_once)
{
	given_comm(.time = 1, .pid = 100, .name = "even");
	given_comm(.time = 1, .pid = 101, .name = "odd");
	for (uint64_t i = 0; i < 30000; i++)
		given_sample(.time = 10 + i, .pid = 100 + i % 2, .ip = 0x1000, .period = 1 + i);
	write_recording(.pipe = true);
	assert_contains(squeeze(shell_ok("cat perf.data | fastreport report --stdio -i - --jobs 3 "
					 "-g none -F sample,period,comm")),
			"15000 225015000 odd\n15000 225000000 even\n");
}
