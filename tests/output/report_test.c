// What the report does that perf does not, or does otherwise.
#include <jansson.h>

#include "support/command.h"
#include "support/given.h"
#include "support/sampled.h"

#define CODE 0xffffffffc0000000
enum {
	MAIN = CODE + 0x10,
	PARSE = CODE + 0x110,
	ODD = CODE + 0x210,
	NOWHERE = CODE + 0x9000
};

#define given_stack(weight, ...)                                                                   \
	given_sample(.time = 20, .kernel = true, .period = weight,                                 \
		     .chain = WORDS(PERF_CONTEXT_KERNEL, __VA_ARGS__))

// main 1000, main > parse 6000, main > parse > parse > ODD_NAME 3000.
#define ODD_NAME "a;b,\033[2J\"\xe5\xad\x97"
static void given_profile(void)
{
	given_comm(.time = 1, .name = "app");
	given_ksymbol(.time = 2, .start = CODE, .size = 0x100, .name = "main");
	given_ksymbol(.time = 2, .start = CODE + 0x100, .size = 0x100, .name = "parse");
	given_ksymbol(.time = 2, .start = CODE + 0x200, .size = 0x100, .name = ODD_NAME);
	given_stack(1000, MAIN);
	given_stack(6000, PARSE, MAIN);
	given_stack(3000, ODD, PARSE, PARSE, MAIN);
	write_recording();
}

#define rows(...) squeeze(fastreport_ok("report", "-q", __VA_ARGS__))

TEST(recursion_counts_once_among_children)
{
	given_profile();
	assert_matches(
		rows("-s", "symbol", "-g", "none"),
		"\\A100.00% 10.00% \\[k\\] main\n90.00% 60.00% \\[k\\] parse\n30.00% 30.00% ");
}

TEST(a_graph_sorted_by_symbol_keeps_its_outermost_caller)
{
	given_profile();
	assert_contains(rows("--no-children", "-s", "symbol", "-g", "caller"),
			"parse\n|\n---main\nparse\n");
}

TEST(a_flat_graph_weighs_each_stack_by_itself)
{
	given_profile();
	assert_matches(
		rows("--no-children", "-s", "comm", "-g", "flat,caller,20"),
		"\\A100.00% app\n60.00%\nmain\nparse\n30.00%\nmain\nparse\nparse\na;b.*\n?\\z");
}

TEST(the_print_limit_keeps_the_heaviest_branches)
{
	given_profile();
	const char *report = rows("--no-children", "-s", "comm", "-g", "graph,0,1");
	assert_contains(report, "--60.00%--parse\nmain");
	assert_lacks(report, "30.00%");
}

TEST(callers_shows_both_sides_of_one_function)
{
	given_profile();
	const char *report = squeeze(fastreport_ok("report", "--callers", "parse"));
	assert_matches(report,
		       "(?s)# Callers of "
		       "parse.*---parse\n\\|\n\\|--60.00%--main\n\\|\n--30.00%--parse\nmain\n"
		       ".*# Callees of parse.*---parse\n\\|\n--30.00%--parse\na;b");
	assert_lacks(report, "[k] main");

	struct outcome mistyped = fastreport("report", "--callers", "prase");
	ck_assert_int_eq(mistyped.status, 1);
	assert_contains(mistyped.err, "did you mean 'parse'?");
}

TEST(a_hierarchy_may_have_children)
{
	given_profile();
	assert_contains(fastreport_ok("report", "-q", "-H", "--children", "-g", "none", "-s",
				      "comm,symbol"),
			"   100.00%   100.00%     app\n      100.00%    10.00%     [k] main\n");
}

TEST(asking_for_the_column_of_children_turns_them_on)
{
	given_profile();
	write_text(".perfconfig", "[report]\nchildren = false\n");
	assert_matches(rows("-F", "overhead_children,symbol", "-g", "none"),
		       "\\A100.00% \\[k\\] main\n90.00% ");
}

TEST(names_are_tested_even_if_no_column_has_them)
{
	given_profile();
	given_stack(10000, NOWHERE, MAIN);
	write_recording();
	assert_matches(rows("--no-children", "-g", "none", "-s", "comm", "-U"), "\\A50.00% app$");
	assert_matches(rows("--no-children", "-g", "none", "-s", "comm", "--symbol-filter", "ars"),
		       "\\A30.00% app$");
}

TEST(relative_shares_are_of_the_samples_in_the_rows_shown)
{
	given_profile();
	assert_matches(rows("-g", "none", "-s", "symbol", "--symbol-filter", "ars", "--percentage",
			    "relative"),
		       "\\A100.00% 66.67% \\[k\\] parse$");
}

TEST(names_stay_text_and_in_their_column)
{
	given_profile();
	const char *report =
		fastreport_ok("report", "-q", "--no-children", "-g", "none", "-s", "symbol,comm");
	assert_contains(report, "[k] parse           app\n");
	assert_contains(report, "[k] a;b,\\x1b[2J\"\xe5\xad\x97  app\n");
	assert_contains(rows("-t", ",", "-s", "symbol", "-g", "none"), "a;b.\\x1b");
	assert_contains(rows("--no-children", "-g", "folded"), "30.00% a.b,\\x1b[2J");
}

TEST(an_unresolved_address_has_one_row_for_self_and_children)
{
	given_stack(1, NOWHERE);
	given_stack(3, NOWHERE + 8, NOWHERE);
	write_recording();
	assert_contains(rows("-s", "symbol", "-g", "none"),
			"100.00% 25.00% [k] 0xffffffffc0009000\n");
}

TEST(inputs_and_processes_are_keys)
{
	given_string_feature(GIVEN_HOSTNAME, "node7");
	given_sample(.time = 1, .pid = 7, .tid = 8, .ip = 0x10);
	given_sample(.time = 2, .pid = 7, .tid = 9, .ip = 0x10);
	write_recording();
	assert_contains(rows("--no-children", "-g", "none", "-s", "host,file,tgid"),
			"100.00% node7 perf.data 7");
}

TEST(branches_are_the_default_where_they_were_recorded)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK,
		    .attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY);
	given_ksymbol(.time = 2, .start = CODE, .size = 0x100, .name = "main");
	given_ksymbol(.time = 2, .start = CODE + 0x100, .size = 0x100, .name = "parse");
	enum {
		MISSED = 1,
		PREDICTED = 2
	};
	given_sample(.time = 5, .kernel = true, .ip = MAIN,
		     .branches = WORDS(4, MAIN, PARSE, MISSED, MAIN, PARSE, MISSED, MAIN, PARSE,
				       PREDICTED, PARSE, MAIN, PREDICTED));
	write_recording();
	assert_matches(rows("-n"), "^75.00% 3 .* \\[k\\] main \\[k\\] parse$");
	assert_contains(rows("-b", "-s", "symbol_to,mispredict"),
			"50.00% [k] parse Y\n25.00% [k] main N\n25.00% [k] parse N");
	assert_matches(rows("--no-branch-stack"), "^100.00% .* \\[k\\] main$");
}

TEST(branch_keys_need_recorded_branches)
{
	given_profile();
	struct outcome outcome = fastreport("report", "-s", "symbol_to");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "perf record -b");
}

TEST(self_time_may_go_to_inlined_functions)
{
	record_with_sampler(.argv = STRINGS(
				    compile(.source = "threads.c", .flags = "-O2 -g -pthread"),
				    "30"));
	const char *pattern = "^[1-9][0-9.]*% \\[\\.\\] burn \\(inlined\\)$";
	assert_matches(rows("--no-children", "-g", "none", "-s", "function", "--self", "inline"),
		       pattern);
	assert_lacks(rows("--no-children", "-g", "none", "-s", "function"), "inlined");
	assert_matches(rows("--no-children", "-g", "none", "-s", "stack"), "\\A[0-9.]+% complete$");
	assert_matches(rows("--no-children", "-g", "none", "-s", "dso,symbol", "-v"),
		       "% /.*/program 0x[0-9a-f]+ \\[\\.\\] leaf$");
}

// Not under a sanitizer, as glibc's newlocale() leaks its copy of LOCPATH.
PLAIN_TEST(digits_are_grouped_only_on_request)
{
	given_profile();
	write_text("grouped", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"'\"\ngrouping "
			      "3\nEND LC_NUMERIC\n");
	write_text("ascii", "<escape_char> /\nCHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n");
	run(require_tool("localedef"), "-c", "-f", "./ascii", "-i", "./grouped",
	    "./here"); // It warns of the other categories.
	const char *line = "LOCPATH=$PWD LC_ALL= LC_NUMERIC=here fastreport -q --no-children -g "
			   "none -s comm --show-total-period";
	assert_contains(squeeze(shell_ok("%s -B", line)), "100.00% 10'000 app");
	assert_contains(squeeze(shell_ok("%s", line)), "100.00% 10000 app");
}

static const char *const configurations[] = {
	"[report]\n\tchildren = false\n\tsort_order = comm\n[call-graph]\n\tprint-type = "
	"folded\n\tthreshold = 50\n\torder = caller\n",
	"\xef\xbb\xbf# mine\r\n\r\n [Report] \r\n  Children=Off ; why\r\n  sort_order = \"comm\" # "
	"so\r\n  group\r\n"
	"[call-graph]\r\n print-type = folded \r\n threshold = 50\r\n order = caller",
};

TEST_EACH(perfs_settings_are_honoured, configurations)
{
	given_profile();
	write_text(".perfconfig", configurations[_i]);
	struct outcome outcome = fastreport("report", "-q");
	assert_same_text(squeeze(outcome.out), squeeze("100.00% app\n60.00% main;parse"));
	ck_assert_str_eq(outcome.err, "");
	assert_contains(rows("--children", "-s", "symbol", "-g", "none"),
			"90.00% 60.00% [k] parse");
	assert_contains(shell_ok("PERF_CONFIG=/dev/null fastreport"), "Children");
}

TEST(settings_may_be_in_utf_16)
{
	given_profile();
	shell_ok("printf '[report]\\r\\nchildren = no\\r\\n' | iconv -t UTF-16 >.perfconfig");
	assert_matches(rows("-s", "comm", "-g", "none"), "\\A100.00% app$");
}

TEST(the_build_id_cache_may_be_set)
{
	const char *program =
		compile(.text = "int main(void) { return 0; }", .flags = "-fPIE -pie");
	const char *id = build_id_of(program);
	given_mmap(.time = 1, .start = 0x10000, .size = 0x4000, .path = "/gone", .build_id = id);
	given_sample(.time = 2, .ip = 0x10000 + symbol_address(program, "main"));
	write_recording();
	shell_ok("install -D program cache/.build-id/%.2s/%s/elf", id, id + 2);
	assert_lacks(rows("-s", "symbol"), "main");
	write_text(".perfconfig", format("[buildid]\n\tdir = %s\n", scratch_path("cache")));
	assert_contains(rows("-s", "symbol"), "[.] main");
}

TEST(a_bad_setting_is_named_with_its_file)
{
	given_profile();
	write_text(".perfconfig", "[report]\nchildren = maybe\nthis is no setting\n");
	struct outcome outcome = fastreport("report");
	ck_assert_int_eq(outcome.status, 2);
	assert_matches(outcome.err, "line 3 of .*/\\.perfconfig");
	assert_matches(outcome.err, "report\\.children in .*/\\.perfconfig value 'maybe'");
}

TEST(a_header_comes_first_even_from_a_pipe)
{
	given_string_feature(GIVEN_HOSTNAME, "node7");
	given_profile();
	assert_matches(shell_ok("fastreport --header"), "(?s)hostname : node7.*# Samples: 3 ");
	assert_lacks(fastreport_ok("report", "--header-only"), "Samples");
	assert_matches(fastreport_ok("report", "--stats"), "SAMPLE events: +3");
	assert_contains(fastreport_ok("report", "-D"), "PERF_RECORD_KSYMBOL");
	write_recording(.pipe = true);
	assert_matches(shell_ok("cat perf.data | fastreport -i - --header"),
		       "(?s)# ========.*# Samples: 3 ");
}

TEST(events_without_samples_are_shown_on_request)
{
	given_event(.name = "busy");
	given_event(.name = "idle");
	given_profile();
	assert_lacks(fastreport_ok("report"), "idle");
	assert_contains(fastreport_ok("report", "--no-skip-empty"),
			"# Samples: 0  of event 'idle'");
}

TEST(json_holds_the_rows)
{
	given_profile();
	json_t *all = json_loads(fastreport_ok("export", "--format", "json", "-s", "pid,symbol,cpu",
					       "--percent-limit", "20"),
				 0, NULL);
	const char *event, *comm, *name;
	int version, period, tid, cpu, self, total;
	json_t *list;
	ck_assert_int_eq(json_unpack(all, "{si s[{ss si so}!]}", "version", &version, "events",
				     "name", &event, "period", &period, "rows", &list),
			 0);
	ck_assert_str_eq(format("%d %s %d %zu", version, event, period, json_array_size(list)),
			 "1 cpu-clock 10000 3");
	const char *const expected[] = { "100 app 0 main 1000 10000", "100 app 0 parse 6000 9000",
					 "100 app 0 a;b,\\x1b[2J\"\xe5\xad\x97 3000 3000" };
	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
		ck_assert_int_eq(json_unpack(json_array_get(list, i),
					     "{s{si ss} si s{ss} s{si} s{si}}", "pid", "tid", &tid,
					     "comm", &comm, "cpu", &cpu, "symbol", "name", &name,
					     "self", "period", &self, "total", "period", &total),
				 0);
		ck_assert_str_eq(format("%d %s %d %s %d %d", tid, comm, cpu, name, self, total),
				 expected[i]);
	}
	json_decref(all);
}

// script(1) gives the command a terminal.
static const char *on_a_terminal(const char *command)
{
	return run_ok(require_tool("script"), "-qec", format("TERM=xterm %s", command),
		      "/dev/null");
}

static const char *const long_texts[] = {
	"report --stats",
	"report --header-only",
	"report -D",
	"script",
	"doctor",
	"diff perf.data perf.data",
	"export --format folded",
	"export --format json -o -",
	"help report",
};

TEST_EACH(long_text_goes_through_the_pager, long_texts)
{
	given_profile();
	assert_matches(
		on_a_terminal(format("PERF_PAGER='sed s/^/paged:/' fastreport %s", long_texts[_i])),
		"^paged:");
}

TEST(binary_output_is_kept_from_a_terminal)
{
	given_profile();
	for (const char *const *line =
		     STRINGS("inject", "export --format pprof", "merge perf.data -o -");
	     *line; line++)
		assert_matches(on_a_terminal(format("fastreport %s; echo status $?", *line)),
			       "name a file with -o\\s+status 2");
}

TEST(json_shows_code_without_a_line_by_its_symbol)
{
	given_profile();
	assert_matches(
		fastreport_ok("export", "--format", "json", "-s", "function,srcline,time"),
		"\"function\":{\"name\":\"parse\"[^}]*\"inlined\":false},"
		"\"srcline\":{\"file\":null,\"line\":null,\"symbol\":{\"name\":\"parse\"[^}]*},"
		"\"displacement\":16},\"time\":0,");
}

TEST(stdio_color_without_a_value_colours_a_pipe)
{
	given_profile();
	assert_contains(fastreport_ok("report", "--stdio-color"), "\033[31m");
	assert_lacks(fastreport_ok("report", "--stdio-color", "auto"), "\033");
}

TEST(a_terminal_gets_colour_and_the_pager)
{
	given_profile();
	const char *paged =
		on_a_terminal("NO_COLOR= PERF_PAGER='sed s/^/paged:/' fastreport --stdio");
	assert_matches(paged, "^paged: +\\e\\[31m 100.00%\\e\\[m");
	assert_lacks(on_a_terminal("NO_COLOR=1 PERF_PAGER=cat fastreport --stdio"), "\033");
	assert_lacks(on_a_terminal("PERF_PAGER='sed s/^/paged:/' fastreport --no-pager --stdio"),
		     "paged");
	assert_contains(on_a_terminal("PERF_PAGER=absent fastreport --stdio"), "parse");
	assert_lacks(shell_ok("TERM=xterm PERF_PAGER=false fastreport"), "\033");

	write_text(".perfconfig", "[tui]\nreport = off\n[core]\npager = sed s/^/set:/\n");
	assert_contains(on_a_terminal("env -u PERF_PAGER fastreport"), "set:# Samples");
}
