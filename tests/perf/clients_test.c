// Programs that run perf or read its text give the same with the stand-in as with perf itself.
#include "support/pgo.h"

static const char source[] = "#include <stdlib.h>\n"
			     "volatile long sum;\n"
			     "void leaf(long n) { while (n--) sum += n; }\n"
			     "void first(void) { leaf(3000000); }\n"
			     "void second(void) { leaf(1000000); }\n"
			     "int main(void) { for (int i = 0; i < 25; i++) first(), second(); }\n";

// The newest perf is the reference for layout.
static void record(void)
{
	const char *perf = require_perf(0);
	compile(.text = source, .flags = "-O0 -g -no-pie -Wl,--emit-relocs");
	perf_record(perf, "flat.data", "-e", "cpu-clock:u", "-F", "999", "--", "./program");
	perf_record(perf, "stacks.data", "-e", "cpu-clock:u", "-F", "999", "-g", "--", "./program");
}

// What `line` prints with perf first on PATH. The stand-in must give the same, and hand nothing on.
static const char *assert_same_with_both(const char *line)
{
	write_text("refusing/perf", "#!/bin/sh\necho \"$*\" >>handed-on; exit 1\n");
	shell_ok("chmod +x refusing/perf && mkdir -p real stand-in && ln -sf '%s' real/perf && "
		 "ln -sf \"$(command -v fastreport)\" stand-in/perf && touch handed-on",
		 require_perf(0));
	const char *expected = shell_ok("export PATH=$PWD/real:$PATH; %s", line);
	assert_same_text(shell_ok("export PATH=$PWD/stand-in:$PWD/refusing:$PATH; %s", line),
			 expected);
	ck_assert_str_eq(read_file("handed-on", NULL), "");
	return expected;
}

static const char *with_recordings(const char *line)
{
	return format("in=%s; %s", shared_fixture("clients", record), line);
}

PLAIN_TEST(perf2bolt_writes_the_same_profile)
{
	const char *profile = assert_same_with_both(
		with_recordings(format("%s -nl -p $in/flat.data -o out $in/program >&2 && sort out",
				       require_bolt("perf2bolt"))));
	assert_matches(profile, "^1 leaf [0-9a-f]+ [1-9]");
}

#ifdef __x86_64__
PLAIN_TEST(llvm_profgen_writes_the_same_profile)
{
	require_tool("llvm-profgen-14");
	step_through("gcc", "-O2 -g -no-pie");
	const char *profile =
		assert_same_with_both("llvm-profgen-14 --binary=program --perfdata=perf.data "
				      "--format=text --output=out >&2 && sort out");
	assert_matches(profile, "^choose:\\d+:160$");
}
#endif

// Start-up code may have no frame, where perf skips a caller.
#define OWN_STACKS "perf script -i $in/stacks.data --symbols leaf"

PLAIN_TEST(gprof2dot_draws_the_same_graph)
{
	const char *graph = assert_same_with_both(with_recordings(format(
		OWN_STACKS " | %s -f perf | sort", require_toolchain("gprof2dot", "gprof2dot"))));
	assert_matches(graph, "\"first:.*\" -> \"leaf:");
}

PLAIN_TEST(stackcollapse_folds_the_same_stacks)
{
	const char *script = require_toolchain(
		"flamegraph", "../share/gap/pkg/profiling/FlameGraph/stackcollapse-perf.pl");
	const char *line = format(OWN_STACKS " | perl %s", script);
	assert_matches(assert_same_with_both(with_recordings(line)),
		       "^program;.*main;second;leaf [1-9]\\d*$");
	assert_matches(assert_same_with_both(with_recordings(format(
			       OWN_STACKS " -F +pid | perl %s --all --tid --addrs", script))),
		       "^program-\\d+/\\d+;.*main;second;leaf [1-9]\\d*$");
}

// So any version of the script, with any options, gives the same.
PLAIN_TEST(stackcollapse_gets_the_same_text)
{
	// An older perf pads otherwise and prints offsets in files. The script looks at neither.
	bool is_older = strverscmp(run(require_perf(0), "version").out, "perf version 7.2") < 0;
	const char *evened = "| tr -s ' ' | sed -E 's/^(\\t +)[0-9a-f]+/\\10/'";
	const char *line = format(OWN_STACKS " --force --no-inline %s", is_older ? evened : "");
	assert_matches(assert_same_with_both(with_recordings(line)),
		       "^\\t +[0-9a-f]+ second\\+0x[0-9a-f]+ \\(/.*/program\\)$");
}

// The two commands of that editor extension, and the lines that it takes from them.
PLAIN_TEST(perfanno_gets_the_same_lines)
{
	assert_matches(
		assert_same_with_both(with_recordings(
			"perf report -g none -F sample,srcline,symbol --stdio --full-source-path "
			"-i $in/flat.data | grep 'Samples:\\| leaf' | tr -s ' '")),
		"^ \\d+ /.*:3 \\[\\.\\] leaf");
	assert_matches(
		assert_same_with_both(with_recordings(
			"perf report -g folded,0,caller,srcline,branch,count --no-children --stdio "
			"--full-source-path -i $in/stacks.data | grep ';leaf /' | sed 's/ .*;main "
			"/ /'")),
		"^\\d+ /.*:6;first /.*:4;leaf /.*:3$");
}

// What perf's own tests look for in the output of each subcommand.
static const struct {
	const char *line, *pattern;
} expectations[] = {
	{ "annotate --no-demangle -i $in/flat.data --stdio --percent-limit 10 --objdump=objdump",
	  "(?s)leaf.*\\d\\.\\d+ *: *\\w+: *\\w" },
	{ "annotate -i - leaf <$in/flat.data", "\\d\\.\\d+ *: *\\w+: *\\w" },
	{ "diff $in/flat.data $in/stacks.data $in/flat.data", "\\[\\.\\] leaf$" },
	{ "report -q -i $in/flat.data --hierarchy", "^ +[\\d.]+% +\\[\\.\\] leaf$" },
	{ "report -i $in/flat.data --stdio --showcpuutilization",
	  "^# Overhead +sys +usr +Command" },
	{ "report -i $in/flat.data --stdio --symbols=absent", "\\A(#.*\\n|\\n)*\\z" },
	{ "report -i $in/flat.data -s comm -q -n -t ';' --percent-limit=90", "%; *\\d+ *;program" },
	{ "report -i $in/flat.data --stdio -F pid -q -g none", "^ *\\d+:program" },
	{ "inject -i $in/flat.data -b | perf report -i - --task", "\\| *program$" },
	{ "inject -i $in/flat.data | perf report --header-only -I -i -", "^# captured on " },
	{ "inject -i $in/stacks.data -b | perf inject -b -o again && perf report -i again",
	  " leaf$" },
	{ "script -i $in/stacks.data --unwind-style=libdw --fields +srcline", "^  \\S+\\.c:4$" },
	{ "script -i $in/flat.data -F,-time", "^ +program +\\d+ +\\d+ cpu-clock:u: " },
	{ "script -i $in/flat.data --no-itrace --show-mmap-events", "PERF_RECORD_MMAP.*/program$" },
	{ "--buildid-dir cache buildid-list -i $in/flat.data", "^[0-9a-f]{40} /.*/program$" },
};

PLAIN_TEST_EACH(the_output_has_what_perfs_tests_expect, expectations)
{
	const char *line = with_recordings(format("perf %s", expectations[_i].line));
	write_text("refusing/perf", "#!/bin/sh\nexit 1\n");
	shell_ok("chmod +x refusing/perf && ln -s \"$(command -v fastreport)\" perf");
	assert_matches(shell_ok("PATH=$PWD:$PWD/refusing:$PATH; %s", line),
		       expectations[_i].pattern);
}
