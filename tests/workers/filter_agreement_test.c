// Seeded recordings and filters: a filter keeps the rows that the whole report shows for it, and
// does to a saved profile what it does to the recording.
#include <stdlib.h>

#include "profile/sum/shard_options.h"
#include "support/command.h"
#include "support/given.h"

#define SEEDS 8
#define FILTERS_PER_SEED 6
#define RECORDS 300
#define CODE 0xffffffffc0000000 // Functions in the kernel need no file for their names.
#define LIBRARY 0x9000

#define ANY_OF(random, table) (table)[g_rand_int_range(random, 0, G_N_ELEMENTS(table))]

static const char *const names[] = { "app", "worker", "web server" };

static const uint64_t kernel_code[] = { CODE + 1, CODE + 0x101, CODE + 0x201 };
static const uint64_t user_code[] = { LIBRARY + 1, LIBRARY + 9, 2 };

// Threads are sampled before they have a name, if they ever get one, and are renamed and replaced.
static void given_random_record(GRand *random, uint64_t time)
{
	int32_t pid = 100 * g_rand_int_range(random, 1, 3);
	int32_t tid = pid + g_rand_int_range(random, 0, 4);
	int kind = g_rand_int_range(random, 0, 40);
	if (kind == 0) {
		given_comm(.time = time, .pid = pid, .tid = tid, .name = ANY_OF(random, names));
	} else if (kind == 1 && tid != pid) {
		given_fork(.time = time, .pid = pid, .tid = tid, .ppid = pid);
	} else if (kind < 12) {
		given_record(.time = time, .pid = pid, .tid = tid, .type = PERF_RECORD_SWITCH);
	} else {
		bool in_kernel = g_rand_boolean(random);
		uint64_t chain[4] = { in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER };
		for (size_t i = 1; i < G_N_ELEMENTS(chain); i++)
			chain[i] =
				in_kernel ? ANY_OF(random, kernel_code) : ANY_OF(random, user_code);
		struct given_sample sample = {
			.time = time, .pid = pid, .tid = tid, .kernel = in_kernel
		};
		sample.event = g_rand_int_range(random, 0, 2);
		sample.cpu = g_rand_int_range(random, 0, 3);
		sample.period = g_rand_int_range(random, 1, 1000);
		sample.chain = (struct words){ chain, g_rand_int_range(random, 2, 5) };
		add_sample(&sample);
	}
}

static void write_random_recording(GRand *random)
{
	given_event(.name = "cpu-clock");
	given_event(.name = "cs", .attr.type = PERF_TYPE_SOFTWARE,
		    .attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES, .attr.context_switch = 1);
	given_string_feature(GIVEN_HOSTNAME, "alpha");
	given_ksymbol(.start = CODE, .size = 0x100, .name = "parse");
	given_ksymbol(.start = CODE + 0x100, .size = 0x100, .name = "emit");
	given_ksymbol(.start = CODE + 0x200, .size = 0x100, .name = "main");
	for (int pid = 100; pid <= 200; pid += 100)
		given_mmap(.pid = pid, .start = LIBRARY, .size = 0x1000, .path = "/gone/libz.so");
	for (uint64_t time = 1; time <= RECORDS; time++)
		given_random_record(random, time);
	write_recording();
}

// The columns of rows(), after the period.
enum column {
	COMM = 1,
	PID,
	THREAD,
	CPU,
	DSO,
	SYMBOL,
	NO_COLUMN
};

static const struct choice {
	const char *flag;
	enum column column;
	const char *values[5];
} choices[] = {
	{ "--comms", COMM, { "app", "worker", "web server", ":101", ":203" } },
	{ "--pid", PID, { "100", "200", "300" } },
	{ "--tid", THREAD, { "100", "101", "103", "200", "202" } },
	{ "--cpu", CPU, { "0", "1", "2" } },
	{ "--dsos", DSO, { "libz.so", "[unknown]", "parse", "emit" } },
	{ "--symbols", SYMBOL, { "parse", "emit", "main" } },
	{ "--event", NO_COLUMN, { "cpu-clock", "cs", "off-cpu" } },
	{ "--hosts", NO_COLUMN, { "alpha", "beta" } },
	{ "--files", NO_COLUMN, { "perf.data", "other.data" } },
	{ "--focus", NO_COLUMN, { "parse", "^e", "a" } },
	{ "--ignore", NO_COLUMN, { "parse", "^m" } },
	{ "--hide", NO_COLUMN, { "emit", "^p" } },
	{ "--only", NO_COLUMN, { "main", "^(p|e)", "^none$" } },
	{ "--max-stack", NO_COLUMN, { "1", "2" } },
	{ "--percentage", NO_COLUMN, { "relative" } },
};

static const char *any_value(GRand *random, const struct choice *choice)
{
	const char *value = NULL;
	while (!value)
		value = ANY_OF(random, choice->values);
	return value;
}

TEST_LOOP(a_saved_profile_is_filtered_as_its_recording_is, SEEDS)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	write_random_recording(random);
	const char *weight = _i % 2 ? "--off-cpu" : "";
	shell_ok("fastreport merge perf.data %s --keep cpu -o saved.pb.gz", weight);
	for (int i = 0; i < FILTERS_PER_SEED; i++) {
		const char *report =
			format("fastreport report -n -s comm,pid,cpu,dso,symbol %s", weight);
		for (int count = g_rand_int_range(random, 1, 4); count; count--) {
			const struct choice *choice = &ANY_OF(random, choices);
			report = format("%s %s '%s'", report, choice->flag,
					any_value(random, choice));
		}
		assert_same_text(format("%s\n%s", report, shell_ok("%s -i saved.pb.gz", report)),
				 format("%s\n%s", report, shell_ok("%s", report)));
	}
}

// --time is missing, since a saved profile refuses it.
PLAIN_TEST_EACH(every_pair_of_filters_agrees, choices)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	write_random_recording(random);
	shell_ok("fastreport merge perf.data --keep cpu -o saved.pb.gz");
	for (size_t other = _i; other < G_N_ELEMENTS(choices); other++) {
		const char *report =
			format("fastreport report -n -s comm,pid,cpu,dso,symbol %s '%s'",
			       choices[_i].flag, any_value(random, &choices[_i]));
		report = format("%s %s '%s'", report, choices[other].flag,
				any_value(random, &choices[other]));
		assert_same_text(format("%s\n%s", report, shell_ok("%s -i saved.pb.gz", report)),
				 format("%s\n%s", report, shell_ok("%s", report)));
	}
}

// --where needs tracepoints; fields_test.c has it. Only report has --ignore-callees.
TEST(the_choices_hold_every_filter)
{
	for (enum filter_key key = 0; key < FILTER_KEY_COUNT; key++) {
		const char *texts[FILTER_KEY_COUNT] = { 0 };
		texts[key] = "1";
		if (key == FILTER_TIME || key == FILTER_WHERE || key == FILTER_IGNORE_CALLEES)
			continue;
		SCOPED(filter_destroy) struct filter *filter = NULL;
		ck_assert_ptr_null(filter_create(texts, &filter));
		g_autoptr(GString) option = g_string_new(NULL);
		shard_options_add_filter(option, filter);
		bool is_chosen = false;
		for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
			is_chosen |= g_str_has_prefix(option->str, format("%s=", choices[i].flag));
		ck_assert_msg(is_chosen, "no choice for %s", option->str);
	}
}

// The total period of the rows whose column has the value, or of all for NO_COLUMN.
static uint64_t period_of(const char *rows, enum column column, const char *value)
{
	uint64_t sum = 0;
	for (const char *const *line = split_lines(squeeze(rows)); *line; line++) {
		g_auto(GStrv) cells = g_strsplit(*line, "|", -1);
		const char *cell = column == NO_COLUMN ? value : g_strstrip(cells[column]);
		bool matches = column == PID || column == THREAD || column == CPU
				       ? strtol(cell, NULL, 10) == strtol(value, NULL, 10)
				       : strcmp(column == SYMBOL ? cell + strlen("[.] ") : cell,
						value) == 0;
		sum += matches ? strtoull(cells[0], NULL, 10) : 0;
	}
	return sum;
}

static const char *rows(const char *filter)
{
	return shell_ok("fastreport report -q -g none --no-children -t '|' %s "
			"-F period,comm,tgid,pid,cpu,dso,symbol",
			filter);
}

TEST_LOOP(a_filter_keeps_what_the_report_shows_under_its_value, SEEDS)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	write_random_recording(random);
	const char *all = rows("");
	for (const struct choice *choice = choices; choice->column != NO_COLUMN; choice++) {
		const char *value = any_value(random, choice);
		// A list of two, so that the column stays.
		const char *kept = rows(format("%s '%s,999'", choice->flag, value));
		ck_assert_msg(period_of(kept, NO_COLUMN, "") ==
				      period_of(all, choice->column, value),
			      "%s %s keeps:\n%.1000s", choice->flag, value, kept);
	}
}

TEST(lists_may_overlap_and_come_in_any_order)
{
	for (int32_t tid = 1; tid <= 12; tid++)
		given_sample(.tid = tid, .time = tid * UINT64_C(1000000000), .ip = 0x10);
	write_recording();
	const char *kept = "2\n3\n4\n5\n6\n9\n11\n";
	ck_assert_str_eq(
		squeeze(fastreport_ok("script", "-F", "tid", "--tid", "11,3,2-5,9,5-6,-1")), kept);
	ck_assert_str_eq(
		squeeze(fastreport_ok("script", "-F", "tid", "--time", "11,11 3,3 2,5 9,9 5,6")),
		kept);
}
