// Samples that repeat a chain are counted without a look-up. That must not show in any result.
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
			     .period = (uint64_t)g_rand_int_range(random, 1, 100),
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
