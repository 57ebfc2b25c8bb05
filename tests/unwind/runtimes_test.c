// Real Java, Go and musl, and generated code, recorded by real perf.
#include <unistd.h>

#include "support/stacks.h"

// Every run-time system writes its map to /tmp, so the map is removed once it has been read.
static struct found record(const char *const *argv)
{
	g_autoptr(GStrvBuilder) args = g_strv_builder_new();
	g_strv_builder_addv(args, (const char *[]){ "-e", "cpu-clock:u", "-F", "1000", "-k", "mono",
						    "--call-graph", "dwarf,16384", "--", NULL });
	g_strv_builder_addv(args, (const char **)argv);
	perf_record_args(require_perf(0), "perf.data", keep(g_strv_builder_end(args)));
	struct found found = find_stacks_both_ways();
	ck_assert_uint_gt(found.count, 0);
	unlink(format("/tmp/perf-%d.map", found.stacks[0].pid));
	return found;
}

// The frames of `chain` must follow `leaf`, as far as the stack goes. Each is a pattern, and the
// last may match several frames. Returns the share of complete stacks.
static double check_chain(struct found found, const char *leaf, const char *const *chain)
{
	const char *whole = leaf, *cut = "(?!)";
	for (; *chain; chain++) {
		cut = format("%s|%s", cut, whole);
		whole = format("%s < %s", whole, *chain);
	}
	size_t all = 0, complete = 0;
	for (size_t i = 0; i < found.count; i++) {
		const struct found_stack *stack = &found.stacks[i];
		struct found one = { stack, 1, "" };
		if (!count_chains(one, format("^%s( <|$)", leaf)))
			continue;
		bool is_complete = stack->end == STACK_COMPLETE;
		ck_assert_msg(
			count_chains(one, format("^(%s|%s)$", whole, is_complete ? whole : cut)),
			"%s (%s)", stack->chain, stack_end_name(stack->end));
		all++;
		complete += is_complete;
	}
	ck_assert_uint_gt(all, 0);
	return (double)complete / (double)all;
}

static void assert_known_chain(struct found found, const char *leaf, const char *const *chain)
{
	ck_assert_double_gt(check_chain(found, leaf, chain), 0.9);
}

static void compile_java(void)
{
	run_ok("javac", "-J-XX:TieredStopAtLevel=1", "-d", ".",
	       source_path("tests/programs/Chain.java"));
}

static struct found record_java(void)
{
	require_tool("javac");
	return record(STRINGS(require_tool("java"), "-XX:-PreserveFramePointer", "-XX:-Inline",
			      "-Xbatch", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit",
			      "-XX:-UsePerfData", "-cp", shared_fixture("java", compile_java),
			      "Chain", "400"));
}

#define JAVA_LEAF "int Chain.leaf\\(int\\)"
#define JAVA(method) "(int Chain." method "\\(int\\)|Interpreter)"

PLAIN_TEST(java_without_frame_pointers_gets_cut_stacks_and_not_wrong_ones)
{
	struct found found = record_java();
	ck_assert_uint_gt(count_chains(found, "^" JAVA_LEAF "$"), 0);
	check_chain(found, JAVA_LEAF,
		    STRINGS(JAVA("middle"), JAVA("outer"),
			    "(void Chain.main[^<]*[^< ]|Interpreter)",
			    "(StubRoutines|call_stub).*"));
	assert_contains(fastreport_ok("doctor"), "-XX:+PreserveFramePointer");
}

PLAIN_TEST(go_stacks_end_at_their_goroutine_or_where_the_runtime_leaves_it)
{
	shell_ok("GOCACHE=$PWD/cache %s build -o program %s", require_tool("go"),
		 source_path("tests/programs/goroutine.go"));
	struct found found = record(STRINGS("./program"));
	assert_known_chain(found, "main.leaf",
			   STRINGS("main.middle", "main.outer", "main.worker", ".*goexit\\S*"));
	ck_assert_uint_gt(count_ends(found, STACK_ON_OTHER_STACK), 0);
	for (size_t i = 0; i < found.count; i++)
		if (strstr(found.stacks[i].chain, " < runtime.mstart"))
			ck_assert_int_eq(found.stacks[i].end, STACK_COMPLETE);
	ck_assert_uint_eq(count_chains(found, "runtime.(systemstack|goexit)(.abi0)? < "), 0);
}

static const char *const musl_flags[] = { "-O2 -Wl,--build-id", "-O2 -Wl,--build-id -static" };

PLAIN_TEST_EACH(musl_threads_are_complete_without_symbols, musl_flags)
{
	const char *program =
		compile(.source = "threads.c", .compiler = "musl-gcc", .flags = musl_flags[_i]);
	struct found found = record(STRINGS(program));
	assert_known_chain(found, "leaf", STRINGS("(descend < ){1,3}worker", "[^<]+ < [^<]+"));
	shell_ok("strip program");
	ck_assert_uint_ge(count_ends(find_stacks(), STACK_COMPLETE), count_chains(found, "^leaf"));
}

PLAIN_TEST(the_main_thread_is_complete_with_a_stripped_musl)
{
	struct found found = record(
		STRINGS(compile(.source = "callback.c", .compiler = "musl-gcc", .flags = "-O2")));
	assert_known_chain(found, "leaf",
			   STRINGS("compare < bsearch < search < outer < main", "[^<]+ < _start"));
}

static const char *const generated_flags[] = { "-O2 -fno-omit-frame-pointer", "-O0", "-O2",
					       "-O2 -fno-omit-frame-pointer -DTAIL_CALL" };

PLAIN_TEST_EACH(generated_code_without_a_frame_skips_no_caller, generated_flags)
{
	struct found found = record(
		STRINGS(compile(.source = "generated.c", .flags = generated_flags[_i]), "100"));
	ck_assert_uint_gt(count_chains(found, "^leaf < \\?"), 0);
	ck_assert_uint_eq(count_chains(found, "^(leaf < )?\\? < (outer|main|_start)"), 0);
}
