// The lines of docs/runtimes.md, run as they stand on programs with a known chain of calls.
#include <unistd.h>

#include "support/stacks.h"

static const char *python; // perf puts its own folder first on the PATH.

// The page's only line that has `mark`, with `arguments` for the program.
static const char *const *words_of_line(const char *mark, const char *arguments)
{
	const char *found = NULL;
	for (const char *const *line =
		     split_lines(read_file(source_path("docs/runtimes.md"), NULL));
	     *line; line++) {
		if (!g_str_has_prefix(*line, "perf record ") || !strstr(*line, mark))
			continue;
		ck_assert_ptr_null(found);
		found = *line + strlen("perf record ");
	}
	ck_assert_msg(found, "no line has %s", mark);
	const char **words =
		keep(g_strsplit(g_strchomp(keep(g_strjoin(" ", found, arguments, NULL))), " ", 0));
	for (const char **word = words; *word; word++)
		*word = strcmp(keep((char *)*word), "python3") == 0 ? python : *word;
	return words;
}

// Runtimes leave their files in /tmp.
static void remove_files(struct found found)
{
	for (size_t i = 0; i < found.count; i++) {
		if (i && found.stacks[i].pid == found.stacks[i - 1].pid)
			continue;
		unlink(format("/tmp/perf-%d.map", found.stacks[i].pid));
		unlink(format("/tmp/jit-%d.dump", found.stacks[i].pid));
	}
}

static struct found record_words(const char *const *words)
{
	// Among such large samples, mappings are soon lost if perf has to wait for a CPU.
	g_autoptr(GStrvBuilder) all = g_strv_builder_new();
	if (geteuid() == 0 && g_get_num_processors() <= 4)
		g_strv_builder_add_many(all, "-m", "32M", NULL);
	g_strv_builder_addv(all, (const char **)words);
	perf_record_args(require_perf(0), "perf.data", keep(g_strv_builder_end(all)));
	struct found found = find_stacks_both_ways();
	remove_files(found);
	return found;
}

static struct found record(const char *mark, const char *arguments)
{
	return record_words(words_of_line(mark, arguments));
}

// Of the stacks that have a frame `leaf`, nearly all must go on with `callers`, and none otherwise.
// `noise` matches the frames that do not count.
static void assert_whole(struct found found, const char *leaf, const char *callers,
			 const char *noise)
{
	g_autoptr(GRegex) ignored = g_regex_new(format("^(%s)$", noise), 0, 0, NULL);
	g_autoptr(GRegex) has_leaf = g_regex_new(format("(^| < )%s", leaf), 0, 0, NULL);
	g_autoptr(GRegex) chain =
		g_regex_new(format("^(.* < )?%s < %s", leaf, callers), G_REGEX_ANCHORED, 0, NULL);
	size_t all = 0, whole = 0;
	for (const struct found_stack *stack = found.stacks; stack < found.stacks + found.count;
	     stack++) {
		g_autoptr(GString) text = g_string_new("");
		for (uint32_t i = 0; i < stack->depth; i++)
			if (!g_regex_match(ignored, stack->frames[i].names, 0, NULL))
				g_string_append_printf(text, "%s%s", text->len ? " < " : "",
						       stack->frames[i].names);
		if (!g_regex_match(has_leaf, text->str, 0, NULL))
			continue;
		all++;
		if (stack->end != STACK_COMPLETE && stack->end != STACK_RECORDED)
			continue;
		ck_assert_msg(g_regex_match(chain, text->str, 0, NULL), "%s", stack->chain);
		whole++;
	}
	ck_assert_uint_gt(all, 10);
	ck_assert_uint_le(all - whole, 2 + all / 50);
}

static void use_python(const char *toolchain)
{
	python = require_toolchain(toolchain, "python3");
	shell_ok("cp %s app.py", source_path("tests/programs/chain.py"));
}

#define PY(function) "py::" function ":[^ ]*app.py"
#define NOT_PYTHON "(?!py::).*"

static const struct {
	const char *toolchain, *mark;
} pythons[] = {
	{ "python-3.12", "-X perf " },	    { "python-3.13", "-X perf " },
	{ "python-3.13", "-X perf_jit" },   { "python-newest", "-X perf " },
	{ "python-newest", "-X perf_jit" },
};

PLAIN_TEST_EACH(python_and_its_forked_worker_have_whole_stacks, pythons)
{
	use_python(pythons[_i].toolchain);
	struct found found = record(pythons[_i].mark, "100 fork");
	assert_whole(found, PY("leaf"),
		     PY("middle") " < " PY("outer") "( < " PY("worker") ")? < " PY("<module>") "$",
		     NOT_PYTHON);
	ck_assert_uint_gt(count_chains(found, PY("leaf") ".*" PY("worker")), 5);
}

PLAIN_TEST(doctor_tells_how_to_see_python_s_functions_unless_they_are_seen)
{
	use_python("python-3.12");
	const char *const *words = words_of_line("-X perf_jit", "50"); // 3.12 ignores that.
	perf_record_args(require_perf(0), "perf.data", words);
	assert_contains(squeeze(fastreport_ok("doctor", "--json")), "no_python_functions");
	assert_contains(fastreport_ok("doctor"), "`-X perf`");

	perf_record_args(require_perf(0), "perf.data", words_of_line("-X perf ", "50"));
	const char *findings = fastreport_ok("doctor", "--json");
	remove_files(find_stacks());
	assert_lacks(findings, "no_python_functions");
}

static void use_node(void)
{
	require_tool("node");
	write_text("app.js",
		   format("require('v8').setFlagsFromString('--no-turbo-inlining');\n"
			  "require('v8').setFlagsFromString('--max-inlined-bytecode-size=0');\n"
			  "require('%s');\n",
			  source_path("tests/programs/chain.js")));
}

#define JS(function) "\\w+:\\W*" function " [^ ]*chain.js[:0-9]*"

PLAIN_TEST(node_has_whole_stacks_by_its_map)
{
	use_node();
	const char **words = (const char **)words_of_line("--perf-prof ", "200");
	for (const char **word = words; *word; word++)
		*word = strcmp(*word, "--perf-prof") == 0 ? "--perf-basic-prof" : *word;
	assert_whole(record_words(words), JS("leaf"),
		     JS("middle") " < " JS("outer") " < .* < _start$", "Builtin.*");
}

static const char *leaf_s_rows(const char *keys)
{
	return fastreport_ok("-q", "--no-children", "-g", "none", "-s", keys, "--focus",
			     "leaf .*chain.js");
}

PLAIN_TEST(node_s_jitdump_also_gives_lines_and_instructions_and_stacks_for_perf)
{
	use_node();
	assert_whole(record("--perf-prof", "200"), JS("leaf"),
		     JS("middle") " < " JS("outer") " < .* < _start$", "Builtin.*");
	const char *loop = "^ *[0-9.]+% +chain.js:[45]\\b";
	assert_matches(split_lines(leaf_s_rows("srcline"))[0], loop);
	const char *function = strstr(split_lines(leaf_s_rows("symbol"))[0], "JS:leaf");
	ck_assert_ptr_nonnull(function);
	assert_contains(fastreport_ok("annotate", "--stdio", g_strchomp(keep(g_strdup(function)))),
			"value * 31");

	fastreport_ok("inject", "-j", "-i", "perf.data", "-o", "out.data");
	const char *count = "script -F ip,sym --no-inline | grep -c 'JS:.*outer .*chain.js'";
	const char *expected = shell_ok("fastreport %s", count);
	ck_assert_str_eq(shell_ok("mv out.data perf.data && %s %s", require_perf(0), count),
			 expected);
}

static void compile_java(void)
{
	shell_ok("sed 's/class Chain/class App/' %s >App.java && javac -J-XX:TieredStopAtLevel=1 "
		 "App.java",
		 source_path("tests/programs/Chain.java"));
}

#define JAVA(method) "(int App." method "\\(int\\)|Interpreter)"

PLAIN_TEST(java_has_whole_stacks)
{
	require_tool("javac");
	g_setenv("CLASSPATH", shared_fixture("java-app", compile_java), true);
	g_setenv("JAVA_TOOL_OPTIONS", "-XX:-Inline -Xbatch -XX:-UsePerfData", true);
	assert_whole(record("java ", "300"), "int App.leaf\\(int\\)",
		     JAVA("middle") " < " JAVA("outer") " < .*JavaCalls::call_helper", "");
}

PLAIN_TEST(go_has_whole_stacks)
{
	shell_ok("GOCACHE=$PWD/cache %s build -ldflags=-s -o app %s", require_tool("go"),
		 source_path("tests/programs/goroutine.go"));
	assert_whole(record("./app", ""), "main.leaf", "main.middle < main.outer < main.worker",
		     "runtime.asyncPreempt.*");
}

static bool is_recorded_with_copies(const char *program)
{
	fastreport_ok("record", "-q", "-N", "--", program);
	return strstr(fastreport_ok("evlist", "-v"), "STACK_USER");
}

PLAIN_TEST(record_takes_frame_pointers_only_if_all_code_will_be_go)
{
	require_perf(0);
	write_text("alone.go", "package main\nfunc main() {}\n");
	write_text("launcher.go", "package main\nimport \"syscall\"\n"
				  "func main() { syscall.Exec(\"/bin/true\", nil, nil) }\n");
	shell_ok("for name in alone launcher; do GOCACHE=$PWD/cache %s build -ldflags=-s $name.go; "
		 "done",
		 require_tool("go"));
	ck_assert(!is_recorded_with_copies("./alone"));
	ck_assert(is_recorded_with_copies("./launcher"));
	ck_assert(is_recorded_with_copies("true"));
}
