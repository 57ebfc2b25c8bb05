// Memory follows the result: ten times the input for the same result takes little more.
// Not under a sanitizer, which holds on to what is freed.
#include "support/command.h"
#include "support/given.h"

static uint64_t peak_megabytes_with(int jobs, const char *before, const char *arguments)
{
	require_tool("time");
	shell_ok("%s command time -f %%M -o peak fastreport %s --jobs %d >/dev/null", before,
		 arguments, jobs);
	return g_ascii_strtoull(read_file("peak", NULL), NULL, 10) >> 10;
}

static uint64_t peak_megabytes(const char *before, const char *arguments)
{
	return peak_megabytes_with(2, before, arguments);
}

static void record_stacks(const char *path, const char *host, bool pipe)
{
	forget_recording();
	given_string_feature(GIVEN_HOSTNAME, host);
	given_comm(.time = 1, .name = "app");
	given_mmap(.time = 2, .start = 0x1000, .size = 0x10000, .path = "/lib.so");
	for (uint64_t i = 0; i < 4000; i++)
		given_sample(.time = 10 + 1000 * i,
			     .chain = WORDS(PERF_CONTEXT_USER, 0x1000 + i, 0x8000));
	given_round();
	write_recording(.path = path, .pipe = pipe);
}

static const char *const views[] = {
	"report --stdio -i",
	"report --stdio -s sym -g none --no-children -i",
	"export --format folded -i",
	"export --format json -i",
	"flamegraph --format svg -o - -i",
	"diff in0",
};

// Each input is a file of its own, from a host of its own.
static void record_fleet(void)
{
	for (int i = 0; i < 100; i++)
		record_stacks(format("in%d", i), format("host%d", i), false);
	shell_ok("ls in? >few; ls in* >many");
}

PLAIN_TEST_EACH(inputs_that_a_view_does_not_tell_apart_take_no_memory, views)
{
	shell_ok("ln '%s'/* .", shared_fixture("fleet", record_fleet));
	uint64_t few = peak_megabytes("", format("%s @few", views[_i]));
	ck_assert_uint_lt(peak_megabytes("", format("%s @many", views[_i])), few + 10);
}

// Each sample has other raw bytes, but the text leaves out the field in which they differ.
PLAIN_TEST(raw_values_that_make_no_new_rows_take_no_memory)
{
	compile(.source = source_path("bench/made_up.c"), .flags = "-O1");
	assert_contains(shell_ok("./program events 400000 | fastreport report -n -i -"),
			" 50000  state=7");
	// Buffers and caches of a fixed size are full only after a million samples or so. A second
	// worker would read up to 48 MB ahead whenever the first loses its CPU.
	uint64_t few = peak_megabytes_with(1, "./program events 2000000 |", "report -i -");
	uint64_t many = peak_megabytes_with(1, "./program events 6000000 |", "report -i -");
	ck_assert_uint_lt(many, few + 30);
}

// Each stack ends at another depth, so together they have 8 million frames in a tree of 4,000
// nodes.
PLAIN_TEST(stacks_that_share_their_callers_share_their_memory)
{
	uint64_t chain[4001] = { PERF_CONTEXT_USER };
	given_event(.attr.sample_max_stack = 5000);
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/lib.so");
	for (size_t depth = 1; depth < G_N_ELEMENTS(chain); depth++) {
		chain[depth] = 0x1010;
		given_sample(.time = 10, .chain = { chain, 1 + depth });
	}
	write_recording();
	fastreport_ok("merge", "perf.data", "-o", "saved");
	uint64_t loaded = peak_megabytes("", "report -g none -i saved");
	ck_assert_uint_lt(peak_megabytes("", "export --format folded -i saved"), loaded + 25);
	ck_assert_str_eq(shell_ok("fastreport export --format folded -i saved | awk -F';' 'NF == "
				  "NR + 1 { n++ } END { print n, NR }'"),
			 "4000 4000\n");
}

static const char *const timelines[] = { "flamegraph -o -", "export --format firefox" };

PLAIN_TEST_EACH(a_timeline_does_not_hold_every_sample, timelines)
{
	record_stacks("first", "host", true);
	shell_ok("tail -c %zu first >round", given_data_size());
	const char *command = format("%s -i -", timelines[_i]),
		   *rounds = "{ cat first; yes round | head -n %d | xargs cat; true; } |";
	uint64_t few = peak_megabytes(format(rounds, 150), command);
	ck_assert_uint_lt(peak_megabytes(format(rounds, 600), command), few + 80);
}
