// Profiles for compilers, held against the tools that read them and against their own converters.
#include "base/text.h"
#include "support/pgo.h"
#include "support/sampled.h"

#define BOLT_FLAGS "-O2 -DCALLS_LIBRARY -Wl,--emit-relocs,-z,now"

// As step_through(), with samples of a timer, which are plain.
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
