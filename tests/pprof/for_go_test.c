// What Go's compiler and pprof need of a profile, and what they mean by theirs.
#include "support/command.h"
#include "support/given_wall.h"
#include "support/toy.h"

static const char *pprof(const char *arguments)
{
	require_tool("go");
	return squeeze(shell_ok("go tool pprof -symbolize=none %s", arguments));
}

// To build a program, the newest Go would first have to compile its runtime. gofmt comes built, and
// with such names it is busy in the package unicode, which imports nothing.
PLAIN_TEST(go_inlines_the_call_that_our_profile_shows_to_be_hot)
{
	const char *go = require_toolchain("go-newest", "go");
	g_autoptr(GString) source = g_string_new("package p\n");
	for (int i = 0; i < 300000; i++)
		g_string_append(source, i % 100 ? "жщ漢字" : i ? " int\nvar v" : "var v");
	write_text("names.go", format("%s int\n", source->str));
	perf_record(require_perf(0), "perf.data", "-e", "cpu-clock:u", "-F", "4000", "-g", "sh",
		    "-c",
		    format("'%s' names.go >/dev/null", require_toolchain("go-newest", "gofmt")));
	fastreport_ok("export", "--format", "pprof", "-o", "default.pgo");
	assert_matches(
		shell_ok("'%s' build -pgo=default.pgo -gcflags=-d=pgodebug=1 unicode 2>&1", go),
		"hot-budget check allows inlining for call unicode.isExcludingLatin .* in "
		"function unicode.IsLetter");
}

// A profile as Go's runtime writes it: 3 samples and 30 ns in the function main.spin of "app".
static const char gos_own[] =
	"\x0a\x04\x08\x01\x10\x02\x0a\x04\x08\x03\x10\x04" // The types of sample.
	"\x12\x06\x08\x01\x10\x03\x10\x1e"		   // The sample.
	"\x1a\x06\x08\x01\x28\x06\x38\x01"		   // The mapping.
	"\x22\x08\x08\x01\x10\x01\x22\x02\x08\x01"	   // The location.
	"\x2a\x04\x08\x01\x10\x05"			   // The function.
	"\x32\x00\x32\x07samples\x32\x05"
	"count\x32\x03"
	"cpu" // The strings.
	"\x32\x0bnanoseconds\x32\x09main.spin\x32\x03"
	"app"
	"\x5a\x04\x08\x03\x10\x04"; // The type of period.

PLAIN_TEST(ours_can_be_compared_with_gos_own)
{
	write_file("own", gos_own, sizeof(gos_own) - 1);
	given_event(.name = "cpu-clock:u");
	given_toy_file("app", "main.spin.abi0"); // The symbol of a function in assembly.
	given_toy_samples(.count = 5, .period = 10, .stack = "main.spin.abi0");
	write_recording();
	fastreport_ok("export", "--format", "pprof", "-o", "ours");
	assert_matches(pprof("-top -unit=ns -diff_base own ours"), "^20ns .* main.spin$");
	assert_matches(fastreport_ok("diff", "own", "ours"), "100.00% +[-+]?0.00%.* main.spin");
	assert_matches(fastreport_ok("diff", "perf.data", "own"),
		       "100.00% +[-+]?0.00%.* main.spin");
	assert_same_text(fastreport_ok("report", "-i", "ours"), fastreport_ok("report"));
}

PLAIN_TEST(the_flat_row_of_a_wait_is_the_code_that_waited)
{
	write_lock_and_disk();
	fastreport_ok("export", WITH_JIT_NAMES, "--wakers", "--format", "pprof", "-o", "ours");
	const char *top = pprof("-top -unit=us -tagfocus=state=sleeping ours");
	assert_matches(top, "^800us \\S+ \\S+ 800us \\S+ update$");
	assert_matches(top, "^0 0% \\S+ 800us \\S+ \\[sleeping\\]$");
}

PLAIN_TEST(the_program_is_the_first_mapping_and_a_label_of_0_is_kept)
{
	given_event(.name = "cycles", .attr.type = PERF_TYPE_RAW);
	const char *const paths[] = { "/a/libc.so.6", "/b/shell", "/c/server" };
	const int samples[] = { 9, 1, 2 };
	for (uint32_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		given_mmap(.start = 0x10000 << i, .size = 0x1000, .path = paths[i]);
		for (int j = 0; j < samples[i]; j++)
			given_sample(.time = 1, .ip = 0x10000 << i, .cpu = i);
	}
	write_recording();
	fastreport_ok("export", "--format", "pprof", "--keep", "cpu", "-o", "ours");
	const char *top = pprof("-top -sample_index=samples -tagfocus=cpu=0 ours");
	assert_matches(top, "^File: server$");
	assert_contains(top, "accounting for 9, 75.00% of 12 total");
	fastreport_ok("export", "--format", "pprof", "-o", "without");
	assert_lacks(pprof("-tags without"), "cpu");
}

// One sample, with 1 and 2 allocated and 3 and 4 in use. The index of the default's name follows.
static const char heap[] = "\x0a\x04\x08\x01\x10\x05\x0a\x04\x08\x02\x10\x06"
			   "\x0a\x04\x08\x03\x10\x05\x0a\x04\x08\x04\x10\x06"
			   "\x12\x06\x12\x04\x01\x02\x03\x04"
			   "\x32\x00\x32\x0d"
			   "alloc_objects\x32\x0b"
			   "alloc_space"
			   "\x32\x0dinuse_objects\x32\x0binuse_space\x32\x05"
			   "count\x32\x05"
			   "bytes\x70";

TEST_LOOP(the_default_type_of_another_producer_is_shown_and_else_the_last, 5)
{
	char bytes[sizeof(heap)];
	memcpy(bytes, heap, sizeof(heap));
	bytes[sizeof(heap) - 1] = (char)_i;
	write_file("heap", bytes, sizeof(bytes));
	const char *expected = format(" %d\n\\z", _i ?: 4);
	assert_matches(fastreport_ok("export", "--format", "folded", "-i", "heap"), expected);
	fastreport_ok("merge", "heap", "-o", "ours");
	assert_matches(fastreport_ok("export", "--format", "folded", "-i", "ours"), expected);
}

PLAIN_TEST(functions_have_their_start_lines_also_after_a_merge)
{
	const char *program = compile(.text = "volatile int sink;\n"
					      "static inline void inner(void)\n{ sink = 1; }\n"
					      "int main(void)\n{ inner(); return 0; }\n",
				      .flags = "-O2 -g -no-pie");
	given_mmap(.start = 0x400000, .size = 0x10000, .path = program);
	given_sample(.time = 1, .ip = symbol_address(program, "main"));
	write_recording();
	fastreport_ok("export", "--format", "pprof", "-o", "first");
	fastreport_ok("merge", "first", "-o", "ours");
	assert_matches(pprof("-raw ours"), " inner \\S+:3\\S* s=2\\b.*\nmain \\S+:5\\S* s=4\\b");
}
