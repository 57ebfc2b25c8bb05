// Samples that repeat another are counted without a look-up. That must not show in any result.
#include "support/command.h"
#include "support/given.h"

#define SAMPLE_COUNT 20000

static void given_many_repeats(uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	given_event(.name = "first");
	given_event(.name = "second");
	for (uint64_t time = 1; time < 2 * SAMPLE_COUNT; time += 2) {
		int32_t pid = g_rand_int_range(random, 1, 3) * 100;
		int32_t tid = pid + g_rand_int_range(random, 0, 2);
		int choice = time < 100 ? 0 : g_rand_int_range(random, 0, 4000);
		if (choice == 0)
			given_mmap(.time = time, .pid = pid, .start = 0x1000, .size = 0x1000,
				   .path = format("/lib%d.so", g_rand_int_range(random, 0, 3)));
		else if (choice == 1)
			given_comm(.time = time, .pid = pid, .tid = tid,
				   .name = format("name%d", g_rand_int_range(random, 0, 3)));
		uint64_t leaf = 0x1010 + (uint64_t)g_rand_int_range(random, 0, 2);
		given_sample(.time = time + 1, .pid = pid, .tid = tid,
			     .cpu = (uint32_t)g_rand_int_range(random, 0, 2),
			     .event = g_rand_int_range(random, 0, 2),
			     .period = (uint64_t)g_rand_int_range(random, 1, 100)
				       << (time % 7 ? 0 : 28),
			     .ip = leaf + (uint64_t)g_rand_int_range(random, 0, 2),
			     .chain = WORDS(PERF_CONTEXT_USER, leaf, 0x1100,
					    0x1200 + (uint64_t)g_rand_int_range(random, 0, 4)));
	}
	write_recording();
}

static const char *const views[] = {
	"report --stdio -n --show-total-period -g folded,0 -s comm,dso,symbol",
	"report --stdio -n -g folded,0 -s pid,cpu,dso",
	"report --stdio -n -g folded,0 --max-stack 2",
	"report --stdio -n -g folded,0 --max-stack 0",
	"report --stdio -n --show-total-period -g none --no-children -s pid,dso,symbol",
	"report --stdio -n -g none --no-children -s comm,dso --dsos lib1.so",
	"export --format firefox --event first -o -",
};

// A filter on CPUs, here one that admits all, has every sample judged and looked up.
TEST_EACH(repeats_count_as_if_each_were_looked_up, views)
{
	given_many_repeats((uint32_t)_i);
	const char *counted = shell_ok("fastreport %s", views[_i]);
	assert_contains(counted, "lib1.so");
	assert_same_text(counted, shell_ok("fastreport %s --cpu 0,1", views[_i]));
}

// Chains of up to `limit` frames, at which they are full. They share their ends, and differ in one
// word or in their length.
static void given_many_chains(uint16_t limit)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(limit);
	given_event(.attr.sample_max_stack = limit);
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/lib.so");
	int longest = limit ?: 127;
	for (uint64_t time = 2; time < 3000; time++) {
		uint64_t chain[256] = { PERF_CONTEXT_USER };
		int frames = time % 2 ? g_rand_int_range(random, 1, 7)
				      : longest - g_rand_int_range(random, 0, 4);
		for (int i = 1; i <= frames; i++)
			chain[i] = 0x1100 + (uint64_t)MIN(i, 4);
		chain[g_rand_int_range(random, 1, frames + 1)] = time % 5 ? 0x1200 : 0x9000;
		given_sample(.time = time, .chain = { chain, 1 + (size_t)frames });
	}
	write_recording();
}

static const uint16_t chain_limits[] = { 0, 8, 127, 130 };

TEST_EACH(new_chains_count_as_if_each_were_unwound, chain_limits)
{
	given_many_chains(chain_limits[_i]);
	const char *report = "fastreport report --stdio --no-children -g folded,0,count";
	struct outcome counted = shell("%s", report), unwound = shell("%s --cpu 0", report);
	assert_contains(counted.err, "recorded chain full");
	assert_same_text(counted.err, unwound.err);
	assert_same_text(counted.out, unwound.out);
}

// Its own fields are those of whichever thread ran.
TEST(a_sleep_from_bpf_repeats_only_one_of_its_own_thread_and_code)
{
	given_event(.name = "offcpu-time", .attr.type = PERF_TYPE_SOFTWARE,
		    .attr.config = PERF_COUNT_SW_BPF_OUTPUT,
		    .sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_RAW);
	given_mmap(.time = 1, .pid = 7, .start = 0x1000, .size = 0x1000, .path = "/one.so");
	given_mmap(.time = 1, .pid = 7, .start = 0x2000, .size = 0x1000, .path = "/two.so");
	for (uint64_t i = 0; i < 600; i++) {
		const uint64_t sleep[7] = { (uint64_t)7 << 32 | 7, 1 + i % 2, 2, PERF_CONTEXT_USER,
					    i % 3 ? 0x1008 : 0x2008 };
		given_sample(.time = 2 + i, .ip = 0x5000, .raw = sleep,
			     .raw_size = sizeof(sleep) - 4);
	}
	write_recording();
	const char *report = squeeze(fastreport_ok("report", "-n", "--show-total-period",
						   "--no-children", "-g", "none", "-s", "dso"));
	assert_contains(report, "% 400 600 one.so");
	assert_contains(report, "% 200 300 two.so");
}

// The first of a batch are all new, so it takes many samples for one to be taken for a repeat.
TEST(samples_with_one_chain_keep_their_own_branch_histories)
{
	given_event(.sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK);
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/lib.so");
	for (uint64_t i = 0; i < 400; i++)
		given_sample(.time = 2 + i, .chain = WORDS(PERF_CONTEXT_USER, 0x1008, 0x1105),
			     .branches = WORDS(1, i < 300 ? 0x1200 : 0x1300, 0x1000, 0));
	write_recording();
	const char *report = fastreport_ok("report", "--branch-history", "-g", "folded,count");
	assert_contains(report, "\n300 ");
	assert_contains(report, "\n100 ");
}

TEST(a_filter_sees_the_stacks_that_the_view_leaves_out)
{
	given_ksymbol(.time = 1, .start = 0x1000, .size = 0x100, .name = "f1");
	given_ksymbol(.time = 1, .start = 0x2000, .size = 0x100, .name = "f2");
	for (uint64_t i = 0; i < 400; i++)
		given_sample(.time = 2 + i, .kernel = true,
			     .chain =
				     WORDS(PERF_CONTEXT_KERNEL, 0x1008, i < 300 ? 0x2005 : 0x3005));
	write_recording();
	assert_contains(squeeze(fastreport_ok("report", "-n", "--no-children", "-g", "none", "-s",
					      "symbol", "--focus", "f2")),
			"% 300 [k] f1");
}

// Each chain comes three times, and then makes way for others.
TEST(no_repeat_is_lost_when_its_key_moves_or_loses_its_place)
{
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/lib.so");
	for (uint64_t i = 0; i < 30000; i++) {
		uint64_t chain = i / 300 * 100 + i % 100;
		given_sample(.time = 2 + i, .period = 1 + i % 3,
			     .chain = WORDS(PERF_CONTEXT_USER, 0x1000 + chain % 128,
					    0x1100 + chain / 128));
	}
	write_recording();
	const char *report = squeeze(
		fastreport_ok("report", "-n", "--show-total-period", "--no-children", "-s", "dso"));
	assert_contains(report, "(approx.): 60000\n");
	assert_contains(report, "100.00% 30000 60000 lib.so");
}

TEST(a_flat_report_counts_samples_with_stack_copies_by_their_starts)
{
	given_event(.sample_type =
			    CHAIN_SAMPLE_TYPE | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		    .attr.sample_stack_user = 2048);
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/one.so");
	given_mmap(.time = 1, .start = 0x2000, .size = 0x1000, .path = "/two.so");
	for (uint64_t i = 0; i < 600; i++)
		given_sample(.time = 2 + i, .ip = i % 3 ? 0x1008 : 0x2008, .period = 1 + i % 2,
			     .sp = 0x8000, .stack = WORDS(i));
	write_recording();
	const char *report = squeeze(fastreport_ok("report", "-n", "--show-total-period",
						   "--no-children", "-g", "none", "-s", "dso"));
	assert_contains(report, "% 400 600 one.so");
	assert_contains(report, "% 200 300 two.so");
	ck_assert_uint_gt(strtoul(shell_ok("wc -c <perf.data"), NULL, 10), 600UL * 2048);
}
