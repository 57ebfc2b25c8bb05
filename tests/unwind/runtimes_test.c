// Real Node.js, Java and Go, recorded by real perf.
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

// `chain` may follow `leaf`. A few samples are in stubs, or between two versions of a function.
static void assert_mostly(struct found found, const char *leaf, const char *chain)
{
	size_t all = count_chains(found, leaf),
	       whole = count_chains(found, format("%s%s", leaf, chain));
	ck_assert_msg(whole > all / 2, "%zu of %zu stacks match /%s%s/", whole, all, leaf, chain);
}

static const char *const node_flags[] = { "--perf-basic-prof", "--perf-prof" };

PLAIN_TEST_EACH(node_gives_the_known_chain_by_map_and_by_jitdump, node_flags)
{
	struct found found =
		record(STRINGS(require_tool("node"), node_flags[_i], "--no-turbo-inlining",
			       "--interpreted-frames-native-stack",
			       source_path("tests/programs/chain.js"), "300"));
	assert_mostly(found, "^\\w+:\\Wleaf [^<]*",
		      "< \\w+:\\Wmiddle [^<]*< \\w+:\\Wouter .* < _start$");
}

static void compile_java(void)
{
	run_ok("javac", "-J-XX:TieredStopAtLevel=1", "-d", ".",
	       source_path("tests/programs/Chain.java"));
}

static struct found record_java(const char *frame_pointer_flag)
{
	require_tool("javac");
	return record(STRINGS(require_tool("java"), frame_pointer_flag, "-XX:-Inline", "-Xbatch",
			      "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit",
			      "-XX:-UsePerfData", "-cp", shared_fixture("java", compile_java),
			      "Chain", "400"));
}

#define JAVA_LEAF "^int Chain.leaf\\(int\\)"
#define JAVA_CALLERS                                                                               \
	" < (int Chain.middle\\(int\\)|Interpreter) < (int Chain.outer\\(int\\)|Interpreter) < "

PLAIN_TEST(java_with_frame_pointers_gives_the_known_chain)
{
	struct found found = record_java("-XX:+PreserveFramePointer");
	assert_mostly(found, JAVA_LEAF, JAVA_CALLERS ".*JavaCalls::call_helper");
	ck_assert_uint_gt(count_chains(found, JAVA_LEAF " < int Chain.middle"), 0);
}

PLAIN_TEST(java_without_frame_pointers_gets_cut_stacks_and_not_wrong_ones)
{
	assert_mostly(record_java("-XX:-PreserveFramePointer"), JAVA_LEAF, "$");
	assert_contains(fastreport_ok("doctor"), "-XX:+PreserveFramePointer");
}

PLAIN_TEST(go_stacks_end_at_their_goroutine_or_where_the_runtime_leaves_it)
{
	shell_ok("GOCACHE=$PWD/cache %s build -o program %s", require_tool("go"),
		 source_path("tests/programs/goroutine.go"));
	struct found found = record(STRINGS("./program"));
	assert_mostly(found, "^main.leaf",
		      " < main.middle < main.outer < main.worker < .*goexit\\S*$");
	ck_assert_uint_gt(count_ends(found, STACK_ON_OTHER_STACK), 0);
	ck_assert_uint_eq(count_chains(found, "runtime.(systemstack|goexit)(.abi0)? < "), 0);
}
