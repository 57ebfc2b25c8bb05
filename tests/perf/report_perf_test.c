// For each flag that perf has, the report equals perf's. tests/perf/filter_perf_test.c has the
// filters.
#include "support/command.h"
#include "support/given.h"

// One recording of each kind for each perf, as an older one cannot read a newer one's.
static void record_workloads(void)
{
	// perf 6.1 takes a sample in the PLT for one in `_init`.
	compile(.source = "threads.c", .flags = "-O1 -g -fno-omit-frame-pointer -fno-plt -pthread");
	compile(.source = "callback.c", .output = "unnamed");
	for (int i = 0; i < perf_count(); i++) {
		const char *perf = require_perf(i);
		perf_record(perf, format("unnamed-%d.data", i), "-e", "cpu-clock:u", "--",
			    "./unnamed", "20");
		perf_record(perf, format("plain-%d.data", i), "-e", "cpu-clock:u", "--sample-cpu",
			    "--", "./program", "30");
		perf_record(perf, format("stacks-%d.data", i), "-e", "cpu-clock:u", "-g", "--",
			    "./program", "30");
		perf_record(perf, format("group-%d.data", i), "-e", "{cpu-clock,task-clock}:u",
			    "--", "./program", "30");
		perf_record(perf, format("events-%d.data", i), "-e", "cpu-clock:u,task-clock:u",
			    "--", "./program", "30");
	}
}

// Cases with symbols keep to the program's own code, where both know the same ones.
#define OWN "-d program,absent "
// A stray sample in start-up code has no line, which perf writes in another way. perf filters rows,
// not samples, so a case sorts by all that it filters by.
#define WITH_LINES OWN "-S leaf,absent "

static const struct {
	const char *recording, *flags;
} real_cases[] = {
	{ "plain", OWN },
	{ "plain", OWN "-n --show-total-period" },
	{ "plain", OWN "-q" },
	{ "plain", OWN "-s dso -v" },
	{ "plain", OWN "-t , -n" },
	{ "plain", "-s comm" },
	{ "plain", "-s cpu" },
	{ "plain", WITH_LINES "-s dso,sym,srcline" },
	{ "plain", WITH_LINES "-s dso,sym,srcfile" },
	{ "plain", WITH_LINES "-s dso,sym,srcline --full-source-path" },
	{ "plain", "-s time --time-quantum 10ms" },
	{ "plain", "-s time --time-quantum 10ms --ns" },
	{ "plain", "-s cgroup" },
	{ "plain", "-s comm,sample,period" },
	{ "plain", OWN "-s +cpu" },
	{ "plain", "-F overhead,sample,comm" },
	{ "plain", "-F period,comm -s cpu" },
	{ "plain", "-s comm,cpu --hierarchy" },
	{ "plain", "-s comm,time -w 10,4,20" },
	{ "plain", "-s comm --show-cpu-utilization" },
	{ "plain", OWN "--percent-limit 5" },
	{ "plain", OWN "-U --percentage relative" },
	{ "plain", OWN "--symbol-filter lea" },
	{ "plain", OWN "--symbol-filter lea --percentage relative -q" },
	{ "plain", "-s comm --time 0.5," },
	{ "plain", OWN "--no-demangle -f" },
	{ "plain", "-s comm --stdio-color always" },
	{ "unnamed", "-s pid" },
	{ "stacks", "--children -g none -s comm" },
	{ "stacks", OWN "--no-children -g none" },
	{ "stacks", "--no-children -g none -s comm,parent -p '^leaf$'" },
	{ "stacks", "--no-children -g none -s comm,parent -p '^leaf$' -x -q" },
	{ "stacks", "--no-children -g none -s comm,parent -p '^leaf$' -x --percentage relative" },
	{ "stacks", "--no-children --no-inline -g folded,count --max-stack 1 -s dso,sym " OWN },
	{ "group", "-s comm -n" },
	{ "group", "-s comm --no-group -q" },
	{ "events", "-s comm" },
	{ "events", "-s comm --group -q" },
};

// Without perf's tips and advice, and with any run of spaces or dots as one.
static const char *report_of(const char *program, const char *arguments, const char *then)
{
	return squeeze(
		shell_ok("%s report --stdio %s | sed -E '/^#( To |$| \\()/d; s/\\.\\.+/../g' | %s",
			 program, arguments, then));
}

TEST_LOOP(reports_of_real_recordings_equal_perfs,
	  UNLESS_SANITIZED((int)G_N_ELEMENTS(real_cases) * perf_count()))
{
	int index = _i / (int)G_N_ELEMENTS(real_cases), row = _i % (int)G_N_ELEMENTS(real_cases);
	const char *perf = require_perf(index), *flags = real_cases[row].flags;
	const char *arguments = format("-i %s/%s-%d.data %s",
				       shared_fixture("reported-workloads", record_workloads),
				       real_cases[row].recording, index, flags);
	// Real recordings have ties, which perf orders by chance.
	const char *then = "tr -d ' ' | sort";
	const char *expected = report_of(perf, arguments, then);
	assert_matches(expected, "^[^#]*[1-9]");
	assert_same_text(report_of("fastreport", arguments, then), expected);
}

#define FUNCTIONS 7
#define START 0x400000

// Random periods leave no ties, so that whole graphs can be compared.
static void make_up_stacks(void)
{
	g_autoptr(GString) source = g_string_new("int main(void) { return 0; }\n");
	for (int i = 0; i < FUNCTIONS; i++)
		g_string_append_printf(source, "int f%d(int x)\n{\n\treturn x * %d;\n}\n", i,
				       i + 3);
	const char *program = compile(.text = source->str, .flags = "-O0 -g -fPIE -pie");
	uint64_t addresses[FUNCTIONS];
	for (int i = 0; i < FUNCTIONS; i++)
		addresses[i] = START + symbol_address(program, format("f%d", i)) + 2;
	given_comm(.time = 1, .name = "app");
	given_mmap(.time = 2, .start = START, .size = 0x4000, .path = program);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (uint64_t time = 10; time < 300; time++) {
		uint64_t chain[8] = { PERF_CONTEXT_USER };
		int count = g_rand_int_range(random, 3, 8);
		for (int i = 1; i < count; i++) {
			bool is_rare = g_rand_int_range(random, 0, 5) == 0;
			chain[i] = addresses[is_rare ? g_rand_int_range(random, 0, FUNCTIONS)
						     : count - 1 - i];
		}
		given_sample(.time = time, .ip = chain[1], .chain = { chain, count },
			     .period = g_rand_int_range(random, 1, 10000000));
	}
	write_recording();
}

static const char *const graph_cases[] = {
	"",
	"--children -g callee",
	"--no-children",
	"--no-children -s sym",
	"--no-children -G",
	"--no-children -g caller,0",
	"--no-children -g graph,3,count",
	"--no-children -g period",
	"--no-children -g fractal,20",
	"-g fractal,10,caller",
	"--no-children -g folded,1",
	"--no-children -g flat,1 --max-stack 2",
	"-g folded,1,caller,count",
	"--no-children -g folded,0.5,2",
	"--no-children -g srcline",
	"--no-children -g address",
	"--no-children --max-stack 2",
	"--no-children --percent-limit 4",
	"--no-children -s comm",
	"--no-call-graph",
};

TEST_LOOP(call_graphs_equal_perfs, UNLESS_SANITIZED((int)G_N_ELEMENTS(graph_cases) * perf_count()))
{
	const char *perf = require_perf(_i / (int)G_N_ELEMENTS(graph_cases));
	const char *arguments = format("-i %s/perf.data --no-inline %s",
				       shared_fixture("made-up-stacks", make_up_stacks),
				       graph_cases[_i % G_N_ELEMENTS(graph_cases)]);
	// A graph's meaning lies in its indentation. perf 7.2 calls a fractal's remainder inlined.
	const char *then = "sed -E '/^#|\\[\\.\\]|app/b; s/ +$| .inlined.$//; s/ /_/g'";
	const char *expected = report_of(perf, arguments, then);
	assert_contains(expected, "f3");
	assert_same_text(report_of("fastreport", arguments, then), expected);
}

#define KERNEL 0xffffffff81000000

// Two functions that are in a kernel image, in its kallsyms, and in a program below another root.
static void make_up_places(void)
{
	const char *source = "int _text(void) { return 0; }\nint _stext(void) { return 1; }\n"
			     "int one(int x) { return x * 3; }\nint two(int x) { return x * 5; }\n";
	const char *image = compile(.text = source, .output = "image",
				    .flags = "-O0 -nostdlib -static -fno-pie -mcmodel=kernel "
					     "-Wl,-e_text,-Ttext=" G_STRINGIFY(KERNEL));
	const char *program =
		compile(.text = source, .flags = "-O0 -nostdlib -fPIE -pie -Wl,-e_text");
	shell_ok(NM " -n image | sed 's/ one$/ listed_one/' >list; install -D program "
		    "root/elsewhere/app");
	given_comm(.time = 1, .name = "app");
	given_mmap(.time = 1, .kernel = true, .start = KERNEL, .size = 0x1000, .pgoff = KERNEL,
		   .path = "[kernel.kallsyms]_text");
	given_mmap(.time = 2, .start = START, .size = 0x4000, .path = "/elsewhere/app");
	for (int i = 0; i < 2; i++) {
		const char *name = i ? "two" : "one";
		given_sample(.time = 10, .period = 1 + i,
			     .ip = START + symbol_address(program, name) + 2);
		given_sample(.time = 11, .period = 5 + i, .kernel = true,
			     .ip = symbol_address(image, name) + 2);
	}
	write_recording();

	forget_recording();
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK,
		    .attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY);
	given_mmap(.time = 2, .start = START, .size = 0x4000, .path = program);
	uint64_t one = START + symbol_address(program, "one"),
		 two = START + symbol_address(program, "two");
	given_sample(.time = 10, .ip = one,
		     .branches = WORDS(3, one, two, 0, two, one, 0, one, two, 0));
	write_recording(.path = "branches.data");
}

static const struct {
	const char *flags, *row;
} place_cases[] = {
	{ "--symfs root -d app,absent", "[.] two" },
	{ "--kallsyms list -S listed_one,two", "[k] listed_one" },
	{ "-i branches.data -b -q -F overhead,symbol_from,symbol_to -s overhead",
	  "66.67% [.] one [.] two" },
	{ "-k image -S one,two", "[k] one" },
};

TEST_LOOP(symbols_are_found_where_perf_finds_them,
	  UNLESS_SANITIZED((int)G_N_ELEMENTS(place_cases) * perf_count()))
{
	const char *perf = require_perf(_i / (int)G_N_ELEMENTS(place_cases));
	size_t row = _i % G_N_ELEMENTS(place_cases);
	shell_ok("ln -s %s/{*.data,image,list,root} .",
		 shared_fixture("made-up-places", make_up_places));
	const char *arguments =
		format("--no-children -g none -s comm,sym %s", place_cases[row].flags);
	const char *expected = report_of(perf, arguments, "cat");
	assert_contains(expected, place_cases[row].row);
	assert_same_text(report_of("fastreport", arguments, "cat"), expected);
}

// What cannot be recorded everywhere.
static const struct {
	const char *file, *flags;
} corpus_cases[] = {
	{ "quipper/perf.data.branch-4.14", "-b -n -s comm,dso_from,dso_to,mispredict" },
	{ "tracepoints/perf.data", "-n --no-children -g none -s trace" },
};

TEST_LOOP(branches_and_tracepoints_equal_perfs,
	  UNLESS_SANITIZED(WITH_CORPUS(G_N_ELEMENTS(corpus_cases))))
{
	const char *arguments = format("-q -f -i %s %s", corpus_path(corpus_cases[_i].file),
				       corpus_cases[_i].flags);
	// perf cuts the fields of user_events short.
	const char *then = "grep -v eventheader | tr -d ' ' | sort";
	const char *expected = report_of(require_perf(0), arguments, then);
	assert_matches(expected, "^[^#]*[1-9]");
	assert_same_text(report_of("fastreport", arguments, then), expected);
}
