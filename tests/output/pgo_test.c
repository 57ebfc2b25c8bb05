// Profiles for compilers, held against the tools that read them and against their own converters.
#include "output/pgo/trace_table.h"
#include "support/command.h"
#include "support/given.h"
#include "support/sampled.h"

#define CLANG_FLAGS "-O2 -g -fdebug-info-for-profiling"
#define BOLT_FLAGS "-O2 -DCALLS_LIBRARY -Wl,--emit-relocs,-z,now"

// perf2bolt goes by the name that it is called by, so Debian's perf2bolt-19 will not do.
static const char *require_bolt(const char *program)
{
	const char *path = format("/usr/lib/llvm-19/bin/%s", program);
	return g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) ? path : require_tool(program);
}

static void build_stepper(void)
{
	compile(.source = "stepper.c", .flags = "-O1", .libs = "-lZydis", .output = "stepper");
}

// Builds biased.c as "program", and writes all of its branches to perf.data.
static void step_through(const char *compiler, const char *flags)
{
#ifndef __x86_64__
	skip_test("the stepper is for x86-64");
#endif
	const char *stepper = format("%s/stepper", shared_fixture("stepper", build_stepper));
	run_ok(stepper, "perf.data", "0", "0",
	       compile(.source = "biased.c", .compiler = compiler, .flags = flags));
}

// The same with samples of a timer, which are plain.
static void sample(const char *compiler, const char *flags)
{
	const char *program = compile(.source = "biased.c", .compiler = compiler, .flags = flags);
	record_with_sampler(.argv = STRINGS(program, "6000000"), .stack_size = 8);
}

static const char *export(const char *format_name)
{
	fastreport_ok("export", "--format", format_name, "--binary", "program", "-o", "ours");
	return "ours";
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// LLVM's text in one order: each line after the calls that it is in, and its targets sorted.
static const char *sorted_llvm_text(const char *path)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	const char *context[16] = { "" };
	for (const char *const *line = split_lines(read_file(path, NULL)); *line; line++) {
		size_t depth = strspn(*line, " ");
		g_auto(GStrv) words = g_strsplit(*line + depth, " ", 0);
		if (g_strv_length(words) > 2)
			qsort((void *)(words + 2), g_strv_length(words) - 2, sizeof(*words),
			      compare_strings);
		context[depth + 1] =
			format("%s > %s", context[depth], (char *)keep(g_strjoinv(" ", words)));
		g_ptr_array_add(all, (char *)context[depth + 1]);
	}
	g_ptr_array_sort(all, compare_strings);
	g_ptr_array_add(all, NULL);
	return keep(g_strjoinv("\n", (char **)all->pdata));
}

// The number that the pattern's group matches.
static double number_in(const char *text, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOTALL, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	ck_assert_msg(g_regex_match(regex, text, 0, &match), "no %s in %s", pattern, text);
	return g_ascii_strtod(keep(g_match_info_fetch(match, 1)), NULL);
}

PLAIN_TEST(branch_stacks_give_the_counts_of_llvm_profgen)
{
	require_perf(0);
	step_through("clang", CLANG_FLAGS " -no-pie");
	run_ok(require_tool("llvm-profgen-14"), "--binary=program", "--perfdata=perf.data",
	       "--format=text", "--output=theirs");
	const char *ours = sorted_llvm_text(export("llvm"));
	assert_same_text(ours, sorted_llvm_text("theirs"));
	assert_matches(ours, "^ > choose:\\d+:160 > 10: mix:\\d+ > 2: 1\\d\\d$");
	assert_matches(ours, "^ > main:.* often:120 seldom:40$");
	assert_matches(ours, "^ > main:.* > 8\\.\\d+: [1-9]");
}

PLAIN_TEST(plain_samples_give_the_counts_of_llvm_profgen)
{
	// Without PIE, a sample's address is that in the file. llvm-profgen counts from its code.
	sample("clang", CLANG_FLAGS " -no-pie");
	shell_ok("base=$(readelf -lW program | awk '/LOAD.* R E /{ print $3 }');"
		 "fastreport script -G -F ip --dsos program | sort | uniq -c | while read count "
		 "ip; do"
		 "  printf '%%x-%%x:%%d\\n' $((0x$ip - base)) $((0x$ip - base)) $count; done "
		 ">ranges;"
		 "{ wc -l <ranges; cat ranges; echo 0; } >counts");
	run_ok(require_tool("llvm-profgen-14"), "--binary=program", "--unsymbolized-profile=counts",
	       "--format=text", "--output=theirs");
	const char *ours = sorted_llvm_text(export("llvm"));
	assert_same_text(ours, sorted_llvm_text("theirs"));
	assert_matches(ours, "^ > main:[1-9]\\d*:0$");
}

// The first branch of choose() goes one way 15 times in 16.
PLAIN_TEST(clang_learns_the_hot_side_of_a_branch)
{
	step_through("clang", CLANG_FLAGS);
	const char *code =
		shell_ok("clang " CLANG_FLAGS " -fprofile-sample-use=%s -S -emit-llvm -o - '%s'",
			 export("llvm"), source_path("tests/programs/biased.c"));
	assert_contains(code, "!\"function_entry_count\", i64 161");
	assert_matches(code, "(?s)define[^\n]* @choose\\([^}]*? = icmp eq [^}]*? br i1 ");
	int node = (int)number_in(code, "define[^\n]* @choose\\(.*? br i1 [^\n]*!prof !(\\d+)");
	const char *weights = format("\n!%d = !{!\"branch_weights\", i32 ", node);
	double seldom = number_in(code, format("\\Q%s\\E(\\d+)", weights));
	double often = number_in(code, format("\\Q%s\\E\\d+, i32 (\\d+)", weights));
	ck_assert_double_eq_tol(often / (often + seldom), 15.0 / 16, 0.02);
}

static const char *optimized_by_gcc(const char *profile)
{
	return shell_ok("gcc -O2 -g -fauto-profile=%s -fdump-tree-optimized=stdout -c '%s'",
			profile, source_path("tests/programs/biased.c"));
}

TEST(gcc_learns_the_hot_side_of_a_branch)
{
	step_through("gcc", "-O2 -g");
	const char *code = optimized_by_gcc(export("gcc"));
	ck_assert_double_eq_tol(
		number_in(code, ";; Function choose .*? != 0\\).*?\\[([\\d.]+)%\\]"),
		100.0 * 15 / 16, 2);

	// It was called before the first stack. From 0, gcc may scale its loops to 0 too.
	ck_assert_double_eq(number_in(code, ";; Function main .*?<bb 2> \\[count: (\\d+)"), 1);

	// The blocks of a line are one to gcc 12, and several to 13.
	ck_assert_uint_lt(fastreport("export", "--format", "gcc", "--gcc-version", "12").out_size,
			  fastreport("export", "--format", "gcc", "--gcc-version", "13").out_size);
}

#define BASE 0x400000

static void given_program(const char *path, const char *build_id, int32_t pid)
{
	given_mmap(.pid = pid, .start = BASE, .size = 0x10000, .path = path, .build_id = build_id);
}

static void given_samples(uint64_t address, int count, int32_t pid)
{
	for (int i = 0; i < count; i++)
		given_sample(.time = 10, .pid = pid, .ip = address);
}

// The first instruction of the program's that calls the function.
static uint64_t call_of(const char *program, const char *function)
{
	return strtoull(shell_ok("objdump -d '%s' | grep 'call.*<%s>'", program, function), NULL,
			16);
}

TEST(gcc_learns_from_plain_samples_too)
{
	const char *program = compile(.source = "biased.c", .flags = "-O2 -g -no-pie");
	given_program(program, build_id_of(program), 0);
	given_samples(symbol_address(program, "choose"), 100, 0);
	given_samples(call_of(program, "often"), 20, 0);
	given_samples(call_of(program, "seldom"), 80, 0);
	write_recording();
	const char *code = optimized_by_gcc(export("gcc"));
	assert_matches(code, "(?s);; Function choose [^[]*\\[count: 100\\]");
	ck_assert_double_eq_tol(
		number_in(code, ";; Function choose .*? != 0\\).*?\\[([\\d.]+)%\\]"), 20, 1);
}

static const char *const bolt_builds[][2] = {
	{ "gcc", BOLT_FLAGS },
	{ "clang", BOLT_FLAGS " -fno-pie -no-pie" },
};

PLAIN_TEST_EACH(branch_stacks_give_the_counts_of_perf2bolt, bolt_builds)
{
	require_perf(0);
	step_through(bolt_builds[_i][0], bolt_builds[_i][1]);
	run_ok(require_bolt("perf2bolt"), "program", "-p", "perf.data", "-o", "theirs");
	const char *ours = run_ok("sort", export("bolt"));
	assert_same_text(ours, run_ok("sort", "theirs"));
	assert_matches(ours, "^1 choose \\w+ 1 often/1 0 0 150$");
	assert_matches(ours, "^1 main \\w+ 1 rand@PLT 0 0 5$");
}

PLAIN_TEST(plain_samples_give_the_counts_of_perf2bolt)
{
	const char *program = compile(.source = "biased.c", .flags = BOLT_FLAGS);
	// perf2bolt runs the perf on PATH, which refuses the files of a later one.
	perf_record(require_tool("perf"), "perf.data", "-e", "cpu-clock:u", "-F", "4000", program,
		    "4000000");
	run_ok(require_bolt("perf2bolt"), "-nl", "program", "-p", "perf.data", "-o", "theirs");
	const char *ours = run_ok("sort", export("bolt"));
	assert_same_text(ours, run_ok("sort", "theirs"));
	assert_matches(ours, "^1 main \\w+ \\d+$");
}

PLAIN_TEST(bolt_learns_the_hot_side_of_a_branch)
{
	step_through("gcc", BOLT_FLAGS);
	struct outcome bolt =
		run(require_bolt("llvm-bolt"), "program", "-o", "bolted", "-data", export("bolt"),
		    "-reorder-blocks=ext-tsp", "-print-cfg", "-print-only=choose");
	ck_assert_int_eq(bolt.status, 0);
	assert_matches(bolt.out, "Successors: .*count: 10\\), .*count: 1[45]\\d\\)");
	assert_lacks(format("%s%s", bolt.out, bolt.err), "invalid");
	run_ok("./bolted");
}

static const char two_functions[] = "int first(int x)\n{\n	return x + 1;\n}\n"
				    "int second(int x)\n{\n	return x * 5;\n}\n"
				    "int main(void) { return 0; }\n";

static const char *compile_two_functions(const char *flags, const char *output)
{
	return compile(.text = two_functions, .flags = format("-O2 -no-pie %s", flags),
		       .output = output);
}

static const char *failure_of(const char *const *arguments)
{
	struct outcome outcome =
		run_command(.argv = STRINGS("fastreport", "export", "-o", "profile", "--format"),
			    .more_args = arguments);
	ck_assert_int_ne(outcome.status, 0);
	ck_assert(!g_file_test("profile", G_FILE_TEST_EXISTS));
	return outcome.err;
}

#define FAILURE(...) failure_of(STRINGS(__VA_ARGS__))
#define BOLT(...) fastreport_ok("export", "--format", "bolt", ##__VA_ARGS__)

TEST(recordings_add_up_filters_apply_and_the_coverage_is_told)
{
	const char *program = compile_two_functions("-g", "program");
	given_program("/elsewhere/renamed", build_id_of(program), 1);
	given_program("/elsewhere/renamed", build_id_of(program), 2);
	given_samples(symbol_address(program, "first"), 6, 1);
	given_samples(symbol_address(program, "second"), 2, 2);
	given_samples(0x999999, 2, 1);
	write_recording(.path = "a.data");
	given_samples(symbol_address(program, "second"), 10, 2);
	write_recording(.path = "b.data");

	struct outcome one =
		fastreport("export", "--format", "llvm", "--binary", "program", "-i", "a.data");
	assert_matches(one.out,
		       "\\Afirst:\\d+:0\n 2: 6\n( 3: 0\n)?second:\\d+:0\n 2: 2\n( 3: 0\n)?\\z");
	assert_contains(one.err, "covers 80.0% of the 10 samples of cpu-clock, and 100.0% of those "
				 "in program: 2 functions");
	assert_same_text(BOLT("--binary", "program", "-i", "a.data", "-i", "b.data"),
			 "no_lbr cpu-clock:\n1 first 0 12\n1 second 0 14\n");
	assert_same_text(BOLT("--binary", "program", "-i", "b.data", "--pid", "2"),
			 "no_lbr cpu-clock:\n1 second 0 12\n");
	assert_contains(FAILURE("bolt", "--binary", "program", "-i", "b.data", "--pid", "3"),
			"no sample passes the filters");
	assert_contains(FAILURE("bolt", "-i", "b.data"),
			"/elsewhere/renamed, which cannot be read; name the binary with --binary");
}

TEST(a_shared_library_is_found_by_its_link_or_as_the_one_that_dominates)
{
	const char *library =
		compile(.text = two_functions, .flags = "-O2 -g -shared -fPIC -Wl,--build-id=none",
			.output = "libtwo.so.1");
	run_ok("ln", "-s", "libtwo.so.1", "libtwo.so");
	given_program(library, NULL, 1);
	given_program("/bin/other", NULL, 2);
	given_samples(BASE + symbol_address(library, "second"), 7, 1);
	given_samples(BASE, 3, 2);
	write_recording();
	const char *expected = "no_lbr cpu-clock:\n1 second 0 7\n";
	assert_same_text(BOLT("--binary", "libtwo.so"), expected);
	assert_same_text(BOLT(), expected);
	ck_assert_int_ne(fastreport("export", "--format", "bolt", "-o", library).status, 0);
	assert_same_text(BOLT(), expected);

	given_samples(BASE, 1, 2);
	write_recording();
	assert_matches(FAILURE("llvm"), "no one binary dominates among .*libtwo.so.1 \\(64%\\), "
					"/bin/other \\(36%\\); name");
}

TEST(a_binary_that_cannot_give_a_profile_is_an_error_with_the_remedy)
{
	const char *program = compile_two_functions("", "program");
	given_program(program, build_id_of(program), 0);
	given_samples(symbol_address(program, "first"), 3, 0);
	write_recording();
	assert_contains(FAILURE("llvm"),
			"program has no debug information; build it with -g -fdebug");
	assert_contains(FAILURE("gcc", "--binary", "program"), "build it with -g,");
	run_ok("strip", "-o", "stripped", "program");
	assert_contains(FAILURE("bolt", "--binary", "stripped"), "stripped has no symbols");

	const char *rebuilt = compile_two_functions("-g", "new/program");
	assert_contains(FAILURE("llvm", "--binary", rebuilt),
			format("not the build that was recorded: its build id is %s, and the "
			       "recording has %s",
			       build_id_of(rebuilt), build_id_of(program)));
	run_ok("cp", rebuilt, "idle");
	assert_matches(FAILURE("gcc", "--binary", "idle"),
		       "idle got no samples; .*program \\(100%\\)");
	assert_contains(FAILURE("bolt", "--binary", "perf.data"),
			"cannot use perf.data: it is no ELF file");
	assert_contains(FAILURE("bolt", "--binary", "absent"), "cannot use absent: No such file");
	assert_contains(FAILURE("bolt", "--binary", "new"), "cannot use new: Is a directory");
	assert_contains(FAILURE("folded", "--binary", "program"), "--binary is only for");
	assert_contains(FAILURE("llvm", "--gcc-version", "12"), "only for --format gcc");
	assert_contains(FAILURE("bolt", "--off-cpu"), "--off-cpu is not for --format bolt");
}

TEST(lines_without_the_start_of_their_function_are_refused)
{
	const char *program = compile(.text = two_functions, .compiler = "clang",
				      .flags = "-O2 -no-pie -gline-tables-only");
	given_program(program, NULL, 0);
	given_samples(symbol_address(program, "first"), 3, 0);
	write_recording();
	assert_contains(FAILURE("llvm"), "build them with -g -fdebug-info-for-profiling");
	assert_contains(FAILURE("gcc"), "--gcc-version");
}

TEST(the_samples_of_another_build_are_left_out)
{
	const char *program = compile_two_functions("-g", "program");
	given_program(program, build_id_of(program), 1);
	given_program(program, "0123456789abcdef0123456789abcdef01234567", 2);
	given_samples(symbol_address(program, "first"), 3, 1);
	given_samples(symbol_address(program, "second"), 5, 2);
	write_recording();
	struct outcome outcome = fastreport("export", "--format", "bolt", "--binary", "program");
	assert_same_text(outcome.out, "no_lbr cpu-clock:\n1 first 0 3\n");
	assert_contains(outcome.err, "samples of other builds of program are left out: 5");
}

static const struct {
	uint64_t kinds;
	const char *pattern;
} branch_filters[] = {
	{ PERF_SAMPLE_BRANCH_ANY, "\\A1 first 0 1 second 0 1 2\n" },
	{ PERF_SAMPLE_BRANCH_ANY_CALL, "\\Ano_lbr cycles:\n1 second 0 2\n\\z" },
};

TEST_EACH(only_stacks_with_every_kind_of_branch_are_used, branch_filters)
{
	const char *program = compile_two_functions("-g", "program");
	uint64_t first = symbol_address(program, "first"),
		 second = symbol_address(program, "second");
	given_event(.name = "cycles", .sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK,
		    .attr.branch_sample_type = branch_filters[_i].kinds);
	given_program(program, NULL, 0);
	for (uint64_t mispredicted = 0; mispredicted < 2; mispredicted++)
		given_sample(.time = 1, .ip = second,
			     .branches = WORDS(1, first, second, mispredicted));
	write_recording();
	assert_matches(BOLT(), branch_filters[_i].pattern);
}

static void given_branch_event(void)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK,
		    .attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY);
}

TEST(branches_that_the_code_cannot_have_taken_are_an_error)
{
	const char *program = compile_two_functions("-g", "program");
	uint64_t first = symbol_address(program, "first"),
		 second = symbol_address(program, "second");
	given_branch_event();
	given_program(program, NULL, 0);
	given_sample(.time = 1, .ip = first,
		     .branches = WORDS(2, first + 1, first, 0, second, first, 0));
	write_recording();
	assert_contains(FAILURE("llvm"), "100% of the branches do not fit the code");
	assert_contains(FAILURE("bolt"), "100% of the branches do not fit the code");
}

TEST(samples_between_instructions_are_an_error)
{
	const char *program = compile_two_functions("-g", "program");
	given_program(program, NULL, 0);
	given_samples(symbol_address(program, "first") + 1, 3, 0);
	given_samples(symbol_address(program, "second"), 1, 0);
	write_recording();
	assert_contains(FAILURE("llvm"), "75% of the samples do not fit the code");
	assert_contains(FAILURE("bolt"), "75% of the samples do not fit the code");
}

TEST(events_that_count_one_thing_add_up)
{
	const char *program = compile_two_functions("-g", "program");
	const struct given_event events[] = {
		{ .name = "cpu-clock:u" },
		{ .name = "cpu-clock:ppp" },
		{ .name = "faults",
		  .attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS } },
		{ .name = "cpu_core/cycles/", .attr.config = UINT64_C(4) << 32 },
		{ .name = "cpu_atom/cycles/", .attr.config = UINT64_C(8) << 32 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		add_event(&events[i]);
	given_program(program, NULL, 0);
	for (int i = 0; i < (int)G_N_ELEMENTS(events); i++)
		given_sample(.time = 1, .event = i, .ip = symbol_address(program, "first"));
	write_recording();
	struct outcome all = fastreport("export", "--format", "bolt");
	assert_same_text(all.out, "no_lbr cpu-clock:ppp:\n1 first 0 2\n");
	assert_contains(all.err, "chooses another: cpu_atom/cycles/, faults\n");
	assert_same_text(BOLT("--event", "cpu-clock:u"), "no_lbr cpu-clock:u:\n1 first 0 1\n");
}

TEST(samples_without_branch_stacks_are_not_said_to_be_covered)
{
	const char *program = compile_two_functions("-g", "program");
	uint64_t first = symbol_address(program, "first");
	given_branch_event();
	given_event(.sample_type = FLAT_SAMPLE_TYPE);
	given_program(program, NULL, 0);
	given_sample(.time = 1, .ip = first, .branches = WORDS(1, first, first, 0));
	for (int i = 0; i < 3; i++)
		given_sample(.time = 1, .event = 1, .ip = first);
	write_recording();
	const char *messages = fastreport("export", "--format", "bolt").err;
	assert_contains(messages, "100.0% of the 1 samples");
	assert_contains(messages, "left out, as they have no branch stacks: 3");
}

// To LLVM, the target "a:1 b" would be two.
TEST(a_name_cannot_add_call_targets)
{
	const char *program = compile(.text = "void odd(void) __asm__(\"a:1 b\");\n"
					      "void odd(void) {}\n"
					      "int main(void) { return 0; }\n",
				      .compiler = "clang", .flags = CLANG_FLAGS " -no-pie");
	uint64_t start = symbol_address(program, "main");
	uint64_t odd = strtoull(shell_ok("nm program | grep 'a:1 b'"), NULL, 16);
	given_branch_event();
	given_program(program, NULL, 0);
	given_sample(.time = 1, .ip = odd, .branches = WORDS(2, start, odd, 0, odd, start, 0));
	write_recording();
	assert_matches(fastreport_ok("export", "--format", "llvm"), "\\Amain:\\d+:1\n 0: 1\n\\z");
}

// More traces than the cache has room for, one too frequent for it, and offsets too large.
TEST(a_trace_table_loses_no_count)
{
	enum {
		KINDS = 10000,
		ROUNDS = 20
	};
	struct trace_table part, sum;
	trace_table_init(&part);
	trace_table_init(&sum);
	for (uint64_t i = 0; i < (uint64_t)KINDS * ROUNDS; i++)
		trace_table_count(&part, i % KINDS / 2, i % 2 << 32, ELSEWHERE, i < KINDS);
	for (int i = 0; i < 3 * UINT16_MAX; i++)
		trace_table_count(&part, ELSEWHERE, ELSEWHERE, ELSEWHERE, true);
	trace_table_add_all(&sum, &part);
	ck_assert_uint_eq(sum.all.count, KINDS + 1);
	for (size_t i = 0; i < sum.all.count; i++) {
		const struct trace *trace = &sum.all.items[i];
		bool is_frequent = trace->from == ELSEWHERE;
		if (trace->count != (is_frequent ? 3 * UINT16_MAX : ROUNDS) ||
		    trace->mispredicts != (is_frequent ? trace->count : 1) ||
		    trace->end != ELSEWHERE)
			ck_abort_msg("trace %zu is wrong", i);
	}
	trace_table_deinit(&part);
	trace_table_deinit(&sum);
}

TEST(the_parts_of_a_function_join_it_under_its_linkage_name)
{
	const char *program =
		compile(.text = "extern \"C\" [[noreturn, gnu::cold]] void abort();\n"
				"volatile int sink;\n"
				"[[gnu::noinline]] static int scale(int x, int by) {\n"
				"	if (sink == 7)\n"
				"		abort();\n"
				"	return x * by + sink; }\n"
				"int main() {\n"
				"	auto twice = [](int x) __attribute__((noinline)) {\n"
				"		return scale(x, 2); };\n"
				"	return twice(sink); }\n",
			.compiler = "g++", .flags = "-x c++ -O2 -g -no-pie");
	given_program(program, NULL, 0);
	for (const char *const *line =
		     split_lines(shell_ok("nm program | grep ' t _Z' | grep -v cold"));
	     *line; line++)
		given_samples(strtoull(*line, NULL, 16), 4, 0);
	write_recording();
	assert_matches(run_ok("nm", "program"), "_ZL5scaleii\\.constprop\\.0\\.cold$");
	const char *text = fastreport_ok("export", "--format", "llvm");
	assert_matches(text, "^_ZL5scaleii:\\d+:0\n( 0: 0\n)? 1: 4\n 2: 0\n 3: 0\n");
	assert_matches(text, "^_ZZ4mainENKUliE_clEi:\\d+:0\n 1: 4\n");
}

// The magic, the version, 0, and the start of the first section.
static const struct {
	const char *gcc, *start;
} gcc_versions[] = {
	{ "11", "67636461 00000001 00000000 aa000000 00000006 00000002 00000001 00000000" },
	{ "15", "67636461 00000002 00000000 aa000000 00000013 00000002 00000001 00000600" },
	{ "16", "67636461 00000003 00000000 a8000000 00000003 00000000 00000003 00000000" },
};

TEST(each_gcc_gets_its_version_of_the_file)
{
	const char *program = compile_two_functions("-g", "program");
	given_program(program, NULL, 0);
	given_samples(symbol_address(program, "first"), 3, 0);
	write_recording();
	for (size_t i = 0; i < G_N_ELEMENTS(gcc_versions); i++) {
		fastreport_ok("export", "--format", "gcc", "--gcc-version", gcc_versions[i].gcc,
			      "-o", "ours");
		assert_contains(run_ok("od", "-An", "-tx4", "-w32", "-N32", "ours"),
				gcc_versions[i].start);
	}
}

TEST(the_bytes_are_the_same_for_any_number_of_jobs)
{
	step_through("gcc", "-O2 -g");
	run_ok(format("%s/stepper", shared_fixture("stepper", build_stepper)), "perf.data", "0",
	       "20", "./program", "80");
	shell_ok("for format in llvm gcc bolt; do"
		 "  fastreport export --format $format --jobs 1 -o one &&"
		 "  fastreport export --format $format --jobs 5 -o five && cmp one five || exit; "
		 "done");
}

// Those of two instructions in the line after main's first. Each is sampled 3 times.
static const struct {
	const char *format, *option;
	unsigned discriminators[2];
	const char *expected;
} packings[] = {
	// Block 1, unrolled 4 times; and block 40.
	{ "llvm", "--jobs=1", { 2 | 8 << 7, 0x40 | 8 << 1 | 1 << 7 }, " 1.1: 12\n 1.40: 3\n" },
	// Two copies of block 2, the second of them vectorised by 4. A place, 0 targets, a count.
	{ "gcc",
	  "--gcc-version=16",
	  { 2 | 1 << 15, 2 | 4 << 8 | 2 << 15 },
	  "\2\0\1\0\0\0\0\0\17\0\0" },
};

TEST_EACH(packed_discriminators_give_the_count_of_the_source, packings)
{
	const char *text = format(
		"int main(void) { __asm__(\""
		".loc 1 2 0 discriminator %u; nop; .loc 1 2 0 discriminator %u; nop; .loc 1 3"
		"\"); }",
		packings[_i].discriminators[0], packings[_i].discriminators[1]);
	bool is_gcc = strcmp(packings[_i].format, "gcc") == 0;
	const char *program = compile(.text = text, .compiler = is_gcc ? "gcc" : "clang",
				      .flags = "-O2 -gdwarf-4 -no-pie");
	given_program(program, NULL, 0);
	given_samples(symbol_address(program, "main"), 3, 0);
	given_samples(symbol_address(program, "main") + 1, 3, 0);
	write_recording();
	struct outcome outcome =
		fastreport("export", "--format", packings[_i].format, packings[_i].option);
	size_t size = is_gcc ? 12 : strlen(packings[_i].expected);
	ck_assert_msg(memmem(outcome.out, outcome.out_size, packings[_i].expected, size), "%s%s",
		      outcome.out, outcome.err);
}

// --emit-relocs also keeps the relocations of the DWARF, whose offsets can be those of the GOT's
// slots.
TEST(a_stub_keeps_its_name_in_a_binary_that_was_linked_for_bolt)
{
	const char *program = compile(.text = "#include <stdlib.h>\n"
					      "__asm__(\".section .debug_filler; .rept 4096; .quad "
					      "main; .endr; .text\");\n"
					      "int main(void) { return rand(); }\n",
				      .flags = "-O2 -Wl,--emit-relocs");
	given_program(program, NULL, 0);
	given_samples(
		BASE + strtoull(shell_ok("objdump -d program | grep '<rand@plt>:'"), NULL, 16), 1,
		0);
	write_recording();
	assert_same_text(BOLT(), "no_lbr cpu-clock:\n1 rand@PLT 0 1\n");
	assert_contains(fastreport_ok("report"), "rand@plt");
}

static const char *const other_cpus[] = { "aarch64-linux-gnu-gcc", "i686-linux-gnu-gcc" };

TEST_EACH(the_code_of_other_cpus_is_counted_too, other_cpus)
{
	const char *program = compile(.text = two_functions, .compiler = other_cpus[_i],
				      .flags = "-O2 -g -shared");
	given_program(program, build_id_of(program), 0);
	given_samples(BASE + symbol_address(program, "second"), 3, 0);
	write_recording();
	assert_matches(fastreport_ok("export", "--format", "llvm", "--binary", program),
		       "\\Asecond:[1-9]\\d*:0\n( \\d: 0\n)* \\d: 3\n( \\d: 0\n)*\\z");
}
