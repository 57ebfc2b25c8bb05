// Samples that are walked together, ahead of their turn, get the stacks that they would get alone.
#include "support/assembled.h"
#include "support/general_walk.h"

#define SAMPLE_COUNT 3000
#define MOST_WORDS 300 // More frames than an early walk holds.

static const char source[] =
	"function bare; .cfi_startproc; call *%rax; in_bare: ret; .cfi_endproc; end bare\n"
	"function saving; .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n"
	"	call *%rax; in_saving: pop %rbp; .cfi_def_cfa_offset 8; popped: ret; .cfi_endproc\n"
	"	end saving\n"
	"function framed; .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n"
	"	mov %rsp, %rbp; .cfi_def_cfa_register rbp; call *%rax; in_framed: leave; ret\n"
	"	.cfi_endproc; end framed\n"
	"function replaced; .cfi_startproc; call *%rax; in_replaced: ret; .cfi_endproc; end "
	"replaced\n"
	"function untabled; call *%rax; in_untabled: ret; end untabled\n"
	"function _start; .cfi_startproc; .cfi_undefined rip; call bare; in_start: hlt\n"
	"	.cfi_endproc; end _start\n";

enum place {
	BARE,
	SAVING,
	FRAMED,
	REPLACED,
	POPPED,
	UNTABLED,
	START,
	PLACE_COUNT,
};

// A sound stack, but for a word that is wrong now and then, and a copy that may end too soon.
static void given_random_stack(GRand *random, uint64_t time, const uint64_t *places)
{
	uint64_t words[MOST_WORDS + 4], first_fp = 0, *fp = &first_fp;
	bool is_deep = time % 200 == 0;
	size_t count = 0, wanted = is_deep ? MOST_WORDS : (size_t)g_rand_int_range(random, 1, 12);
	enum place leaf = g_rand_int_range(random, 0, START);
	for (enum place at = leaf; at != START; words[count++] = places[at]) {
		if (at == FRAMED)
			*fp = STACK_BASE + 8 * count;
		if (at == FRAMED || at == SAVING)
			*(fp = &words[count++]) = 0;
		at = count >= wanted ? START : is_deep ? BARE : g_rand_int_range(random, 0, POPPED);
	}
	const uint64_t faults[] = { 0, 7, STACK_BASE - 64, STACK_BASE + 4096, places[UNTABLED] };
	if (time % 5 == 1)
		words[(size_t)g_rand_int_range(random, 0, (int32_t)count)] =
			faults[g_rand_int(random) % G_N_ELEMENTS(faults)];
	given_sample(.time = time, .ip = places[leaf], .sp = STACK_BASE, .bp = first_fp,
		     .stack = { words,
				time % 7 ? count
					 : (size_t)g_rand_int_range(random, 0, (int32_t)count) });
}

static const uint32_t limits[] = { 1, 2, 5, 1000 };

TEST_EACH(early_walks_equal_general_ones, limits)
{
	given_indexed_program(source, 8 * (MOST_WORDS + 4));
	const uint64_t places[PLACE_COUNT] = {
		label("in_bare"), label("in_saving"),	label("in_framed"), label("in_replaced"),
		label("popped"),  label("in_untabled"), label("in_start"),
	};
	uint64_t replaced = label("replaced"), size = label("untabled") - replaced;
	g_autoptr(GRand) random = g_rand_new_with_seed(limits[_i]);
	for (uint64_t time = 10; time < SAMPLE_COUNT; time++) {
		if (time == SAMPLE_COUNT * 3 / 4)
			given_mmap(.time = time, .start = replaced, .size = size,
				   .path = "/gone.so");
		else
			given_random_stack(random, time, places);
	}
	write_recording();
	early_walks_taken = 0;
	find_stacks_both_ways(.jobs = 1, .max_stack = limits[_i]);
	ck_assert_uint_gt(early_walks_taken, SAMPLE_COUNT / 3);
}

// Else the bounds of chunks would decide what is downloaded, and which warnings show.
PLAIN_TEST(a_rejected_sample_fetches_no_debug_file)
{
	given_indexed_program(source, 64);
	const uint64_t words[] = { label("in_start") };
	for (uint64_t time = 10; time < 100; time++)
		given_sample(.time = time, .ip = label(time < 60 ? "in_bare" : "in_untabled"),
			     .sp = STACK_BASE, .stack = { words, 1 });
	write_recording();
	const char *id = build_id_of("program");
	shell_ok("mkdir -p served/buildid/%s fetched && cp program served/buildid/%s/debuginfo", id,
		 id);
	g_setenv("DEBUGINFOD_URLS", format("file://%s", scratch_path("served")), true);
	g_setenv("DEBUGINFOD_CACHE_PATH", scratch_path("fetched"), true);
	fastreport_ok("inject", "--convert-callchain", "-o", "early.data", "--time",
		      ",0.000000059");
	assert_lacks(run_ok("ls", "fetched"), id);
	fastreport_ok("inject", "--convert-callchain", "-o", "all.data");
	assert_contains(run_ok("ls", "fetched"), id);
}
