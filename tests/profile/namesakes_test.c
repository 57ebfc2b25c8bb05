// Functions of one name: each is told apart in every view, and stays itself in another build.
#include "support/given.h"
#include "support/names.h"

#define BASE 0x10000000

// One sample at each byte of the functions whose symbols match.
static void record_code(const char *program, const char *symbols, const char *path)
{
	forget_recording();
	given_mmap(.start = BASE, .size = 0x1000000, .path = program);
	const char *listed = shell_ok(NM " -S %s | grep -E ' [tTW] (%s)$'", program, symbols);
	uint64_t shift = symbol_address(program, "main") - offset_of_symbol(program, "main");
	for (const char *const *line = split_lines(listed); *line; line++) {
		char *rest;
		uint64_t start = g_ascii_strtoull(*line, &rest, 16) - shift;
		for (uint64_t size = g_ascii_strtoull(rest, NULL, 16), i = 0; i < size; i++)
			given_sample(.ip = BASE + start + i);
	}
	write_recording(.path = path);
}

// The distinct names in a command's output that start with a match of `start`.
static const char *names_in(const char *command, const char *start)
{
	return shell_ok(
		"%s | { grep -oP '(?<![\\w/:<])(%s)( \\[[^]]*\\])?(?![\\w.<])' || true; } | "
		"LC_ALL=C sort -u",
		command, start);
}

#define STATIC_FUNCTIONS "helper|shared"

// Three files have a `helper`, and all compile the header's `shared`. `padding` moves all lines.
static const char *build_statics(const char *folder, const char *compiler, const char *flags,
				 const char *padding)
{
	shell_ok("mkdir -p %s/one %s/two", folder, folder);
	write_text(format("%s/shared.h", folder),
		   format("%sextern volatile int sink;\n"
			  "KIND void shared(void) { sink = sink * 7; }\n",
			  padding));
	static const char *const files[] = { "main", "one/util", "two/util" };
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		write_text(
			format("%s/%s.c", folder, files[i]),
			format("%s#include \"%sshared.h\"\n"
			       "KIND void helper(void) { sink = sink + %zu; }\n"
			       "void use%zu(void) { helper(); shared(); helper(); sink = 0; }\n%s",
			       padding, i ? "../" : "", i + 2, i,
			       i ? "" : "volatile int sink; int main(void) { return 0; }\n"));
	shell_ok("cd %s && %s -O1 %s main.c one/util.c two/util.c -o program", folder,
		 require_tool(compiler), flags);
	const char *program = g_strchomp((char *)shell_ok("realpath %s/program", folder));
	record_code(program, "helper|shared|use.", format("%s.data", folder));
	return program;
}

#define REAL "'-DKIND=static __attribute__((noinline))' "
#define INLINED "'-DKIND=static inline __attribute__((always_inline))' "
#define STATICS "helper [main.c]\nhelper [one/util.c]\nhelper [two/util.c]\nshared\n"

static const struct {
	const char *compiler, *flags;
} static_builds[] = {
	{ "gcc", REAL "-g" },	 { "gcc", REAL "-gdwarf-4 -gz" },  { "clang", REAL "-g" },
	{ "gcc", INLINED "-g" }, { "clang", INLINED "-gdwarf-4" },
};

TEST_EACH(static_functions_of_different_files_differ_in_every_view, static_builds)
{
	build_statics("a", static_builds[_i].compiler, static_builds[_i].flags, "");
	shell_ok("fastreport merge a.data -o a.pb.gz && fastreport merge a.pb.gz -o again.pb.gz");
	static const char *const views[] = {
		"report -i a.data -s function",
		"report -i a.data -i a.pb.gz",
		"report -i again.pb.gz",
		"export --format folded -i a.data",
		"export --format json --children -i a.data",
		"diff --children a.data a.pb.gz",
		"flamegraph -i a.data --diff a.pb.gz --format svg -o - | grep -o '<title>[^<]*'",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
		assert_same_text(names_in(format("fastreport %s", views[i]), STATIC_FUNCTIONS),
				 STATICS);
}

TEST(a_view_that_reads_no_debug_data_otherwise_tells_them_apart)
{
	build_statics("a", "gcc", REAL "-g", "");
	assert_same_text(names_in("fastreport -i a.data -g none --no-children", STATIC_FUNCTIONS),
			 STATICS);
	assert_same_text(shell_ok("fastreport annotate -i a.data --stdio helper | "
				  "grep -o 'helper \\[[^]]*]' | sort"),
			 "helper [main.c]\nhelper [one/util.c]\nhelper [two/util.c]\n");
}

TEST(a_tag_selects_its_function)
{
	build_statics("a", "gcc", REAL "-g", "");
	shell_ok("fastreport merge a.data -o a.pb.gz");
	const char *rows = "fastreport -q -n -g none --no-children -s symbol";
	const char *one = shell_ok("%s -i a.data | awk '/one.util/ { print $2 }'", rows);
	const char *sum = "awk '{ n += $2 } END { print n }'";
	static const char *const inputs[] = { "a.data", "a.pb.gz" };
	for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++) {
		assert_same_text(
			shell_ok("%s -i %s -S 'helper [one/util.c]' | %s", rows, inputs[i], sum),
			one);
		assert_same_text(shell_ok("%s -i %s -S helper | %s", rows, inputs[i], sum),
				 shell_ok("%s -i a.data | grep helper | %s", rows, sum));
	}
	const char *listing =
		fastreport_ok("annotate", "-i", "a.data", "--stdio", "helper [one/util.c]");
	assert_contains(listing, "sink + 3");
	assert_lacks(listing, "sink + 4");
}

TEST(without_debug_data_the_symbol_table_names_the_unit)
{
	const char *program = build_statics("a", "gcc", REAL, "");
	record_code(program, "helper", "a.data");
	assert_same_text(names_in("fastreport -i a.data", "helper"),
			 "helper [main.c]\nhelper [util.c]\n");
}

// Samples are spread as the code is, so a function that matches has not changed.
static void assert_no_change(const char *before, const char *after)
{
	for (const char *const *flag = STRINGS("--children", "--no-children"); *flag; flag++) {
		const char *rows = fastreport_ok("diff", "-q", "-t", "|", *flag, before, after);
		ck_assert_uint_gt(count_occurrences(rows, "\n"), 0);
		ck_assert_uint_eq(count_occurrences(rows, "|+0.00%|") +
					  count_occurrences(rows, "|-0.00%|"),
				  count_occurrences(rows, "\n"));
	}
}

static const char *const kinds[] = { REAL "-g", INLINED "-g" };

TEST_EACH(a_function_stays_itself_when_lines_move_and_the_folder_changes, kinds)
{
	build_statics("a", "gcc", kinds[_i], "");
	build_statics("b", "gcc", kinds[_i], "\n\n\n");
	assert_no_change("a.data", "b.data");
	assert_same_text(names_in("fastreport diff --children a.data b.data", STATIC_FUNCTIONS),
			 STATICS);
	assert_same_text(names_in("fastreport -i a.data -i b.data", STATIC_FUNCTIONS), STATICS);
}

TEST(a_function_that_is_no_longer_static_or_lost_its_debug_data_still_matches)
{
	static const char *const flags[] = { "-g -DKIND=static", "-g -DKIND=", "-DKIND=static" };
	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
		run_ok("mkdir", format("%zu", i));
		record_code(compile(.text = "KIND int work(void) { return 1; }\n"
					    "int main(void) { return work(); }",
				    .flags = flags[i], .output = format("%zu/program", i)),
			    "work", format("%zu.data", i));
	}
	assert_same_text(names_in("fastreport diff 0.data 1.data 2.data", "work"), "work\n");
}

// It has two functions `helper` in a binary `program`, and does not say where they are written.
TEST(a_profile_of_the_first_release_is_matched_by_names_alone)
{
	build_statics("a", "gcc", REAL "-g", "");
	const char *old = source_path("tests/fixtures/namesakes-version1.pb.gz");
	assert_same_text(names_in(format("fastreport diff %s a.data", old), "helper"), "helper\n");
	shell_ok("fastreport merge %s a.data -o sum.pb.gz", old);
	assert_same_text(names_in("fastreport -i sum.pb.gz", "helper"), "helper\n");
}

static void record_lambdas(const char *folder, const char *compiler, const char *flags, int padding)
{
	shell_ok("mkdir %s && { yes '' | head -%d; cat %s; } >%s/lambdas.cc || true", folder,
		 padding, source_path("tests/programs/lambdas.cc"), folder);
	const char *source = g_strchomp((char *)shell_ok("realpath %s/lambdas.cc", folder));
	record_code(compile(.source = source, .compiler = compiler, .flags = flags,
			    .output = format("%s/program", folder)),
		    "_Z.*", format("%s.data", folder));
}

#define GCC_LAMBDAS                                                                                \
	"operator() [emit::{lambda#1}]\noperator() [parse::{lambda#1}]\n"                          \
	"operator() [parse::{lambda#2}]\noperator() [parse::{lambda#3}]\n"                         \
	"step [Reader]\nstep [Writer]\n"

static const char *const gcc_flags[] = { "-O2 -g", "-O2 -gdwarf-4 -gsplit-dwarf", "-O2 -g -flto" };

TEST_EACH(each_inlined_lambda_of_gcc_is_one_function, gcc_flags)
{
	record_lambdas("a", "g++", gcc_flags[_i], 0);
	record_lambdas("b", "g++", gcc_flags[_i], 9);
	const char *names = "operator\\(\\)|step";
	assert_same_text(names_in("fastreport -i a.data -s function", names), GCC_LAMBDAS);
	assert_same_text(names_in("fastreport diff --children a.data b.data", names), GCC_LAMBDAS);
	assert_no_change("a.data", "b.data");
}

static const struct {
	const char *compiler, *flags;
} lambda_builds[] = { { "g++", "-O2 -g1" },
		      { "clang++", "-O2 -g" },
		      { "clang++", "-O2 -gline-tables-only" } };

TEST_EACH(four_lambdas_are_four_rows, lambda_builds)
{
	record_lambdas("a", lambda_builds[_i].compiler, lambda_builds[_i].flags, 0);
	record_lambdas("b", lambda_builds[_i].compiler, lambda_builds[_i].flags, 9);
	assert_same_text(
		shell_ok("fastreport -i a.data -s function -g none | grep -F 'operator()' | "
			 "cut -d']' -f2- | sort -u | wc -l"),
		"4\n");
	assert_no_change("a.data", "b.data");
}

static const char *const rust_flags[] = { "-g -O", "-g" };

PLAIN_TEST_EACH(each_closure_of_rust_is_one_function, rust_flags)
{
	record_code(compile(.source = "closures.rs", .compiler = "rustc", .flags = rust_flags[_i]),
		    ".*8closures(6repeat|4main).*", "perf.data");
	assert_same_text(
		shell_ok("fastreport -s function -g none | grep -F '] closures::main::{' | "
			 "grep -o 'closure#.' | sort"),
		"closure#0\nclosure#1\n");
}
