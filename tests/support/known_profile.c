#include "support/known_profile.h"

#include "support/sampled.h"

#define MS UINT64_C(1000000)
#define LIBRARY_START 0x900000
#define KERNEL_FUNCTION 0xffffffffa0000000
#define ODD_TID (DEFAULT_PID + 1)

// Each sample starts a stretch of 10 ms.
static void repeat(struct given_sample sample, unsigned count, uint64_t from_ms)
{
	for (unsigned i = 0; i < count; i++) {
		sample.time = (5000 + from_ms + 10 * i) * MS;
		sample.period = sample.period ?: MS;
		add_sample(&sample);
	}
}

#define SAMPLE(...) ((struct given_sample){ __VA_ARGS__ })
#define USER_CHAIN(...) .chain = WORDS(PERF_CONTEXT_USER, __VA_ARGS__)

void write_known_profile(const char *path, unsigned parse_ms)
{
	forget_recording();
	given_event();
	int faults = given_event(.name = "page-faults", .sample_type = DWARF_SAMPLE_TYPE,
				 .attr.type = PERF_TYPE_SOFTWARE,
				 .attr.config = PERF_COUNT_SW_PAGE_FAULTS);
	given_string_feature(GIVEN_ARCH, "x86_64");
	given_comm(.name = "server");
	given_comm(.tid = ODD_TID, .name = ODD_THREAD);
	given_mmap(.start = LIBRARY_START, .size = 0x1000, .path = "/missing/lib.so");
	given_ksymbol(.start = KERNEL_FUNCTION, .size = 0x100, .name = "sys_read");
	uint64_t start = given_jit_function("main"), parse = given_jit_function("parse");
	uint64_t walk = given_jit_function("walk"), render = given_jit_function("render");
	uint64_t odd = given_jit_function(ODD_FUNCTION);

	repeat(SAMPLE(USER_CHAIN(parse, start)), parse_ms, 0);
	repeat(SAMPLE(.kernel = true, .chain = WORDS(PERF_CONTEXT_KERNEL, KERNEL_FUNCTION,
						     PERF_CONTEXT_USER, parse, start)),
	       10, 10 * parse_ms);
	repeat(SAMPLE(USER_CHAIN(walk, walk, walk, start)), 10, 1200);
	repeat(SAMPLE(.tid = ODD_TID, .period = 2 * MS, USER_CHAIN(odd, render, start)), 20, 1700);
	repeat(SAMPLE(.tid = ODD_TID, USER_CHAIN(LIBRARY_START + 16, render, start)), 10, 1900);
	repeat(SAMPLE(.event = faults, .period = 7, .ip = LIBRARY_START + 16, .sp = 0x7000,
		      .stack = WORDS(0, 0)),
	       5, 500);
	write_recording(.path = path);
}

uint64_t write_random_profile(void)
{
	enum {
		FUNCTIONS = 12,
		THREADS = 40,
		MOST_DEPTH = 16,
		SAMPLES = 4000
	};
	forget_recording();
	uint64_t functions[FUNCTIONS], total = 0;
	for (int i = 0; i < FUNCTIONS; i++)
		functions[i] = given_jit_function(format("function_%c", 'a' + i));
	for (int i = 0; i < THREADS; i++)
		given_comm(.tid = DEFAULT_PID + i, .name = i % 2 ? "odd" : "even");
	g_autoptr(GRand) random = g_rand_new_with_seed(7);
	for (uint64_t i = 0; i < SAMPLES; i++) {
		uint64_t chain[MOST_DEPTH + 1] = { PERF_CONTEXT_USER };
		int depth = g_rand_int_range(random, 1, MOST_DEPTH + 1);
		// The outermost frames vary least, as in real programs.
		for (int at = 0; at < depth; at++)
			chain[depth - at] =
				functions[g_rand_int_range(random, 0, MIN(at + 2, FUNCTIONS))];
		uint64_t period = (uint64_t)g_rand_int_range(random, 1, 1000);
		int32_t tid = DEFAULT_PID + g_rand_int_range(random, 0, THREADS);
		total += period;
		given_sample(.time = (1 + i) * MS, .tid = tid, .cpu = i % 4, .period = period,
			     .chain = { chain, (size_t)depth + 1 });
		if (i % 100 == 99)
			given_round();
	}
	write_recording();
	return total;
}

void record_inlining_program(const char *path)
{
	record_with_sampler(.argv = STRINGS(compile(.source = "inlined_loop.c")), .output = path);
}
