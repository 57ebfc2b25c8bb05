// Filters on a made-up recording, whose periods are powers of two: a sum tells which samples it
// has.
#include <stdlib.h>

#include "support/command.h"
#include "support/given.h"

#define SECOND 1000000000UL
#define LIBRARY 0x7f0000000000

static void build_program(void)
{
	compile(.text = "template <class A, class B> void pair() {}\n"
			"template void pair<int, char>();\n"
			"extern \"C\" { void parse() {} void emit() {} void wrapper() {} }\n"
			"int main() {}\n",
		.compiler = "g++", .flags = "-xc++ -O0 -no-pie", .output = "app");
}

static void given_five_samples(void)
{
	const char *app = format("%s/app", shared_fixture("filtered-program", build_program));
	uint64_t parse = symbol_address(app, "parse"), emit = symbol_address(app, "emit");
	uint64_t pair = symbol_address(app, "_Z4pairIicEvv");
	uint64_t wrapper = symbol_address(app, "wrapper") + 1,
		 top = symbol_address(app, "main") + 1;
	given_event(.name = "cpu-clock:u");
	given_event(.name = "faults", .attr.type = PERF_TYPE_SOFTWARE,
		    .attr.config = PERF_COUNT_SW_PAGE_FAULTS);
	given_string_feature(GIVEN_HOSTNAME, "alpha");
	for (int pid = 100; pid <= 200; pid += 100) {
		given_comm(.pid = pid, .name = pid == 100 ? "app" : "web server");
		given_mmap(.pid = pid, .start = 0x400000, .size = 0x10000, .path = app,
			   .build_id = build_id_of(app));
		given_mmap(.pid = pid, .start = LIBRARY, .size = 0x1000, .path = "/gone/libz.so");
	}
	given_comm(.tid = 101, .name = "helper");
	given_sample(.time = 10 * SECOND, .period = 1,
		     .chain = WORDS(PERF_CONTEXT_USER, parse, wrapper, top));
	given_sample(.time = 11 * SECOND, .period = 2, .cpu = 1,
		     .chain = WORDS(PERF_CONTEXT_USER, emit, top));
	given_sample(.time = 12 * SECOND, .period = 4, .cpu = 2, .tid = 101,
		     .chain = WORDS(PERF_CONTEXT_USER, LIBRARY, parse + 1, top));
	given_sample(.time = 13 * SECOND + 1, .period = 8, .cpu = 3, .pid = 200,
		     .chain = WORDS(PERF_CONTEXT_USER, pair, wrapper, top));
	given_sample(.time = 14 * SECOND, .period = 16, .event = 1,
		     .chain = WORDS(PERF_CONTEXT_USER, wrapper, top));
	write_recording();
}

static unsigned sum_of_first_numbers(const char *text, bool after_percentage)
{
	unsigned sum = 0;
	for (const char *const *line = split_lines(squeeze(text)); *line; line++)
		sum += (unsigned)strtoul(after_percentage ? strchr(*line, '%') + 1 : *line, NULL,
					 10);
	return sum;
}

static const struct choice {
	const char *options;
	unsigned periods;
} choices[] = {
	{ "", 31 },
	{ "--comms app", 1 + 2 + 16 },
	{ "-c 'helper, web server,'", 4 + 8 },
	{ "--pid 200", 8 },
	{ "--pid 100 --tid 101,200", 4 },
	{ "--dsos libz.so", 4 },
	{ "-d /gone/libz.so,other", 4 },
	{ "--symbols parse,emit", 1 + 2 },
	{ "-S 'emit,pair<int, char>'", 2 + 8 },
	{ "--cpu 1-2", 2 + 4 },
	{ "-C 0,3", 1 + 8 + 16 },
	{ "--time 11,13", 2 + 4 },
	{ "--time '11, 13.000000001'", 2 + 4 + 8 },
	{ "--time ,10.5", 1 },
	{ "--time 13,", 8 + 16 },
	{ "--time '10,10 12,12'", 1 + 4 },
	{ "--time 25%", 1 },
	{ "--time 25%/2,25%/4", 2 + 8 + 16 },
	{ "--time 50%-100%", 4 + 8 + 16 },
	{ "--event faults", 16 },
	{ "--event cpu-clock", 15 },
	{ "--hosts alpha,beta", 31 },
	{ "--hosts beta", 0 },
	{ "--files perf.data", 31 },
	{ "--focus '^pars'", 1 + 4 },
	{ "--ignore 'wrap|emit'", 4 },
	{ "--focus wrapper --ignore '<int'", 1 + 16 },
};

TEST_EACH(report_and_script_take_the_same_samples, choices)
{
	given_five_samples();
	const char *options = choices[_i].options;
	const char *report = shell_ok(
		"fastreport -q --no-children -g none --show-total-period -s pid %s", options);
	ck_assert_uint_eq(sum_of_first_numbers(report, true), choices[_i].periods);
	const char *script = shell_ok("fastreport script -F period %s", options);
	ck_assert_uint_eq(sum_of_first_numbers(script, false), choices[_i].periods);
}

static const char *rows(const char *options)
{
	return squeeze(shell_ok(
		"fastreport -q --event cpu-clock --no-children -g none -s symbol %s", options));
}

TEST(shares_are_of_all_samples_unless_relative)
{
	given_five_samples();
	assert_contains(rows("--pid 200"), "53.33% [.] pair");
	assert_contains(rows("--pid 200 --percentage relative"), "100.00% [.] pair");
	// As in perf, samples of another CPU or time do not count at all.
	assert_contains(rows("--cpu 3"), "100.00% [.] pair");
}

TEST(a_hidden_function_gives_its_time_to_its_caller)
{
	given_five_samples();
	const char *report = rows("--hide 'pair|emit|wrapper'");
	assert_contains(report, "66.67% [.] main");
	assert_contains(report, "6.67% [.] parse");
	assert_lacks(fastreport_ok("--hide", "wrapper"), "wrapper");
}

static const struct list_file {
	const char *bytes;
	size_t size;
} list_files[] = {
#define BYTES(text)                                                                                \
	{                                                                                          \
		text, sizeof(text) - 1                                                             \
	}
	BYTES("parse\nemit\n"),
	BYTES("\xef\xbb\xbfparse\r\n\r\n  emit \t"),
	BYTES("parse\remit\r"),
	BYTES("\xff\xfep\0a\0r\0s\0e\0\r\0\n\0e\0m\0i\0t\0"),
};

TEST_EACH(a_list_may_be_a_file_as_any_editor_saves_it, list_files)
{
	given_five_samples();
	write_file("list", list_files[_i].bytes, list_files[_i].size);
	assert_same_text(rows("-S file://list"), rows("-S parse,emit"));
}

static const struct mistake {
	const char *options, *message;
	int status;
} mistakes[] = {
	{ "--pid 12x", "--pid: '12x' is neither a number nor a range", 2 },
	{ "--cpu 3-1", "--cpu: '3-1' is neither", 2 },
	{ "--comms ,", "--comms: the list is empty", 2 },
	{ "--time 5,4", "--time: '5,4' is no range of time", 2 },
	{ "--time 1.2.3,", "is no range of time", 2 },
	{ "--time 10%/11", "is no range of time", 2 },
	{ "--time 10%/0", "is no range of time", 2 },
	{ "--time 99999999999999,", "is no range of time", 2 },
	{ "--focus '('", "--focus: '(' is no regular expression", 2 },
	{ "--percentage relativ", "did you mean 'relative'", 2 },
	{ "-S file://absent", "--symbols: cannot read absent: No such file", 1 },
	{ "-S file://perf.data", "cannot read perf.data: it is not a text file", 1 },
	{ "-S file:///dev/zero", "it is larger than 64 MB", 1 },
	{ "--time 10% -i <(cat perf.data)", "can be read only once", 1 },
	{ "--event cycles", "--event names no event of perf.data, which has cpu-clock:u, faults",
	  0 },
};

TEST_EACH(a_mistake_is_named, mistakes)
{
	given_five_samples();
	write_recording(.pipe = true);
	struct outcome outcome = shell("fastreport %s", mistakes[_i].options);
	assert_contains(outcome.err, mistakes[_i].message);
	ck_assert_int_eq(outcome.status, mistakes[_i].status);
}

static const struct {
	uint64_t field;
	const char *flag, *value, *advice;
} needed_fields[] = {
	{ PERF_SAMPLE_CPU, "--cpu", "0", "add --sample-cpu" },
	{ PERF_SAMPLE_TIME, "--time", "1,2", "add -T" },
};

TEST_EACH(a_filter_on_a_field_that_was_not_recorded_is_refused, needed_fields)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE & ~needed_fields[_i].field);
	given_sample(.ip = 0x1000);
	write_recording();
	struct outcome outcome = fastreport(needed_fields[_i].flag, needed_fields[_i].value);
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, needed_fields[_i].advice);
}

TEST(a_sample_that_is_rejected_early_is_not_unwound)
{
	given_event(.sample_type = DWARF_SAMPLE_TYPE);
	for (int pid = 1; pid <= 3; pid++)
		given_sample(.pid = pid, .ip = 0x1000, .sp = 0x8000, .stack = WORDS(0));
	write_recording();
	assert_contains(fastreport("report").err, "of 3 stacks are incomplete");
	assert_contains(fastreport("report", "--pid", "2").err, "of 1 stacks are incomplete");
}
