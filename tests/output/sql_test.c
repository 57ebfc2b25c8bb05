// `export --format sqlite`, read back with SQLite's own shell.
#include <string.h>

#include "support/given_tracepoints.h"
#include "support/known_profile.h"

#define MS UINT64_C(1000000)

#define EXPORT(...)                                                                                \
	fastreport_ok("export", "--format", "sqlite", "-o", "perf.db", WITH_JIT_NAMES,             \
		      ##__VA_ARGS__)

static const char *query(const char *sql)
{
	return run_ok(require_tool("sqlite3"), "-nullvalue", "null", "perf.db", sql);
}

static const char *const filters[] = {
	"",
	"--comms server",
	"--focus parse --hide sys_read",
	"--hide 'main|walk'",
	"--only render",
	"--ignore walk --event cpu-clock",
	"--dsos lib.so",
	"--time 0%-50%",
	"-i perf.data -i other.data",
};

// Both as sorted lines, with the report's JSON taken apart by SQLite.
static void assert_groups_equal_report(const char *options)
{
	shell_ok("fastreport export --format sqlite -o perf.db %s", options);
	shell_ok("fastreport export --format json --no-children -s comm,dso,symbol %s >rows.json",
		 options);
	const char *rows =
		query("SELECT event.value ->> 'name', row.value ->> 'comm', row.value ->> 'dso',"
		      "  coalesce(row.value ->> '$.symbol.name', '0x' ||"
		      "    substr(printf('%.16c', '0') || substr(row.value ->> '$.symbol.offset', "
		      "3), -16)),"
		      "  row.value ->> '$.self.samples', row.value ->> '$.self.period' "
		      "FROM json_each(CAST(readfile('rows.json') AS TEXT), '$.events') AS event,"
		      "  json_each(event.value, '$.rows') AS row ORDER BY 1, 2, 3, 4");
	ck_assert_str_ne(rows, "");
	assert_same_text(query("SELECT event, comm, dso, symbol, count(*), sum(period) "
			       "FROM samples GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4"),
			 rows);
	assert_same_text(query("PRAGMA integrity_check; PRAGMA foreign_key_check"), "ok\n");
}

TEST_EACH(group_by_equals_report, filters)
{
	write_known_profile("perf.data", 30);
	if (strstr(filters[_i], "other"))
		write_known_profile("other.data", 10);
	assert_groups_equal_report(format("--symfs . %s", filters[_i]));
}

TEST(a_real_program_has_its_inlined_frames_and_lines)
{
	record_inlining_program("perf.data");
	assert_groups_equal_report("");
	assert_matches(query("SELECT DISTINCT a.symbol, a.inlined, b.symbol, b.inlined, b.line,"
			     "  c.symbol, c.file, c.line FROM samples"
			     "  JOIN frames a ON a.frame_id = stack_id"
			     "  JOIN frames b ON b.frame_id = a.caller_id"
			     "  JOIN frames c ON c.frame_id = b.caller_id"
			     "  WHERE samples.symbol = 'outer' AND a.inlined"),
		       "\\Ainner\\|1\\|outer\\|0\\|14\\|main\\|/.*/inlined_loop.c\\|20\n\\z");
}

TEST(functions_of_one_name_stay_apart)
{
	const char *helper = "__attribute__((noinline)) static int helper(int n) { return n * %d; }"
			     "int %s(int n) { return helper(n); }";
	write_text("a.c", format(helper, 3, "first"));
	write_text("b.c", format(helper, 5, "second"));
	compile(.source = scratch_path("a.c"), .flags = "-g -shared b.c", .output = "lib.so");
	given_mmap(.time = 1, .start = 0x100000, .size = 0x10000, .path = scratch_path("lib.so"),
		   .build_id = build_id_of("lib.so"));
	const char *addresses = shell_ok(NM " lib.so | grep ' helper$'");
	for (const char *const *line = split_lines(addresses); *line; line++)
		given_sample(.time = 2, .ip = 0x100000 + g_ascii_strtoull(*line, NULL, 16));
	write_recording();
	assert_groups_equal_report("");
	assert_same_text(query("SELECT symbol FROM samples ORDER BY 1"),
			 "helper [a.c]\nhelper [b.c]\n");
}

TEST(stacks_are_stored_once_and_the_file_is_the_same_for_any_jobs)
{
	uint64_t period = write_random_profile();
	EXPORT("--jobs", "1");
	shell_ok("fastreport export --format sqlite --symfs . --jobs 7 | cmp - perf.db");
	assert_same_text(query("SELECT count(*), sum(period) FROM samples"),
			 format("4000|%" G_GUINT64_FORMAT "\n", period));
	assert_same_text(query("SELECT count(*) FROM frames GROUP BY caller_id, symbol, dso, line "
			       "HAVING count(*) > 1"),
			 "");
	assert_same_text(query("SELECT * FROM (SELECT time < lag(time) OVER (ORDER BY sample_id) "
			       "AS is_early FROM samples) WHERE is_early"),
			 "");
}

TEST(every_column_of_a_sample)
{
	given_event(.name = "timed");
	given_event(.name = "it's \"bare\"",
		    .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
		    .attr.sample_period = 9);
	given_comm(.name = "a');--\033\xff");
	given_mmap(.start = 0x1000, .size = 0x1000, .path = "/lib.so");
	given_sample(.time = 5, .cpu = 3, .period = 7, .ip = 0x1010);
	given_sample(.event = 1, .ip = 0x1010);
	write_recording();
	EXPORT();
	assert_same_text(query("SELECT time, pid, tid, comm, cpu, event, period, dso, symbol, "
			       "stack_id, stack_end, input FROM samples ORDER BY period"),
			 "5|100|100|a');--\\x1b\\xff|3|timed|7|lib.so|0x0000000000000010|1|"
			 "as recorded|perf.data\n"
			 "null|100|100|a');--\\x1b\\xff|null|it's \"bare\"|9|lib.so|"
			 "0x0000000000000010|1|as recorded|perf.data\n");
}

struct mixed {
	int32_t order;
	uint32_t located;
	uint64_t pointer;
	int16_t pair[2];
	uint8_t bytes[2], small, other;
	char text[8];
};

#define MIXED_FIELDS                                                                               \
	FIELD("int order", 8, 4, 1)                                                                \
	FIELD("__data_loc char[] select", 12, 4, 0)                                                \
	FIELD("void * sample_id", 16, 8, 0)                                                        \
	FIELD("s16 pair[2]", 24, 4, 1) FIELD("u8 bytes[2]", 28, 2, 0) FIELD("u8 ORDER", 30, 1, 0)

TEST(a_tracepoint_has_a_table_with_a_column_for_each_field)
{
	int odd = given_tracepoint(.name = "sqlite_\"x:y\";--", .fields = MIXED_FIELDS);
	given_sample(.time = 1, TRACE_DATA(odd, struct mixed, -2, 5 << 16 | 32, UINT64_MAX - 15,
					   { -1, 300 }, { 0xab, 0 }, 255, 0, "it's\nnot"));
	given_sample(.time = 2, TRACE_DATA(odd, struct mixed, .located = 99 << 16 | 32));
	given_sample(.time = 3, TRACE_DATA(odd, int32_t, 4));
	write_recording();
	assert_contains(fastreport("export", "--format", "sqlite", "-o", "perf.db").err,
			"outside their record: 2");
	assert_same_text(query("SELECT sample_id, \"order\", \"select\", printf('%x', sample_id_2),"
			       "pair, pair ->> 1, quote(bytes), ORDER_2 "
			       "FROM \"_sqlite_\"\"x:y\"\";--\""),
			 "1|-2|it's\\x0a|fffffffffffffff0|[-1,300]|300|X'AB00'|255\n"
			 "2|0|null|0|[0,0]|0|X'0000'|0\n"
			 "3|4|null|0|null|null|NULL|null\n");
}

static void record_tick(const char *path, const char *fields, int32_t value)
{
	forget_recording();
	int tick = given_tracepoint(.name = "clock:tick", .fields = fields);
	given_sample(.time = 1, TRACE_DATA(tick, int32_t, value));
	write_recording(.path = path);
}

TEST(inputs_of_different_kernels_share_a_table)
{
	record_tick("a", FIELD("int old", 8, 4, 1), 1);
	record_tick("b", FIELD("short new", 8, 2, 1) FIELD("short old", 10, 2, 1), 2 << 16 | 3);
	write_text("damaged", "PERFILE2");
	struct outcome export = fastreport("export", "--format", "sqlite", "-o", "perf.db", "-i",
					   "b", "-i", "a", "-i", "damaged", "--keep-going");
	assert_matches(export.err, "damaged.*left out");
	assert_same_text(
		query("SELECT input, old, new FROM samples JOIN \"clock:tick\" USING (sample_id)"),
		"a|1|null\nb|2|3\n");
}

// Which of them --comms keeps is known only after their rows are written.
TEST(a_thread_goes_by_the_first_name_that_it_gets_later)
{
	int tick = given_tracepoint(.name = "clock:tick", .fields = FIELD("char note[8]", 8, 8, 0));
	given_sample(.time = 1, .pid = 1, .event = tick, .raw = trace_data_of(tick, "wanted.", 8),
		     .raw_size = 16);
	given_sample(.time = 2, .pid = 2, .event = tick, .raw = trace_data_of(tick, "secret.", 8),
		     .raw_size = 16);
	given_comm(.time = 3, .pid = 1, .name = "late");
	given_comm(.time = 4, .pid = 2, .name = "other");
	write_recording();
	EXPORT("--comms", "late");
	assert_same_text(query("SELECT comm FROM samples; SELECT note FROM \"clock:tick\""),
			 "late\nwanted.\n");
	assert_same_text(shell_ok("grep -aoE 'secret|other|wanted' perf.db"), "wanted\n");
}

static const struct {
	const char *command, *message;
} refusals[] = {
	{ "fastreport export --format sqlite -o perf.db --off-cpu", "--off-cpu" },
	{ "fastreport export --format sqlite -o perf.db --shard 0/2", "--shard" },
	{ "fastreport export --format sqlite -o perf.db -i saved", "saved is a saved profile" },
	{ "fastreport export --format sqlite -o perf.db -i perf.data -i none", "none" },
	{ "fastreport export --format sqlite -o perf.data", "perf.data" },
	{ "ulimit -f 40; fastreport export --format sqlite -o perf.db", "perf.db: File too large" },
	{ "fastreport export --format sqlite >/dev/full", "No space left on device" },
	{ "TMPDIR=/nowhere fastreport export --format sqlite", "/nowhere" },
};

TEST_EACH(a_failed_export_says_why_and_leaves_the_old_file, refusals)
{
	given_sample(.time = 1);
	write_recording();
	fastreport_ok("merge", "perf.data", "-o", "saved");
	write_text("perf.db", "old");
	struct outcome export = shell("%s", refusals[_i].command);
	ck_assert_int_ne(export.status, 0);
	assert_contains(export.err, refusals[_i].message);
	assert_same_text(shell_ok("ls; cat perf.db"), "perf.data\nperf.db\nsaved\nold");
}

static void record_clock(void)
{
	given_toy_file("app", "main", "parse", "load", "malloc", "grow");
	given_comm(.name = "app");
	given_toy_samples(.stack = "main;parse;malloc;grow", .count = 3, .period = MS);
	given_toy_samples(.stack = "main;parse;malloc", .count = 1, .period = MS);
	given_toy_samples(.stack = "main;load;malloc", .count = 2, .period = MS);
	given_toy_samples(.stack = "main;load", .count = 5, .period = MS);
	given_sample(.time = 500 * MS, .period = 10 * MS);
}

struct call {
	int64_t id, values[2];
};

static void record_calls(void)
{
	int enter = given_tracepoint(.name = "raw_syscalls:sys_enter",
				     .fields = FIELD("long id", 8, 8, 1)
					     FIELD("unsigned long args[2]", 16, 16, 0));
	int leave =
		given_tracepoint(.name = "raw_syscalls:sys_exit",
				 .fields = FIELD("long id", 8, 8, 1) FIELD("long ret", 16, 8, 1));
	given_comm(.name = "app");
	given_comm(.pid = 2, .name = "other");
	given_sample(.time = 1 * MS, TRACE_DATA(leave, struct call, .id = 59));
	given_sample(.time = 2 * MS, TRACE_DATA(enter, struct call, 0, { 3 }));
	given_sample(.time = 3 * MS, .pid = 2, TRACE_DATA(enter, struct call, 1, { 4 }));
	given_sample(.time = 4 * MS, .pid = 2, TRACE_DATA(leave, struct call, 1, { -9 }));
	given_sample(.time = 7 * MS, TRACE_DATA(leave, struct call, 0, { 512 }));
	given_sample(.time = 8 * MS, TRACE_DATA(enter, struct call, .id = 231));
}

struct thread {
	char comm[4];
	int32_t pid;
};

static void record_wakeups(void)
{
	int waking = given_tracepoint(.name = "sched:sched_waking",
				      .fields = FIELD("char comm[4]", 8, 4, 0)
					      FIELD("int pid", 12, 4, 1));
	int to = given_tracepoint(.name = "sched:sched_switch",
				  .fields = FIELD("char next_comm[4]", 8, 4, 0)
					  FIELD("int next_pid", 12, 4, 1));
	given_sample(.time = 1000, TRACE_DATA(waking, struct thread, "db", 5));
	given_sample(.time = 2000, TRACE_DATA(waking, struct thread, "web", 6));
	given_sample(.time = 3000, TRACE_DATA(to, struct thread, "web", 6));
	given_sample(.time = 7000, TRACE_DATA(to, struct thread, "db", 5));
	given_sample(.time = 8000, TRACE_DATA(to, struct thread, "web", 6)); // It was preempted.
	given_sample(.time = 9000, TRACE_DATA(waking, struct thread, "db", 5));
	given_sample(.time = 11000, TRACE_DATA(to, struct thread, "db", 5));
}

static void record_allocations(void)
{
	const uint64_t kernel = 0xffffffff81000000, libc = 0x1010, app = 0x2010;
	int kmalloc = given_tracepoint(.name = "kmem:kmalloc", .sample_type = CHAIN_SAMPLE_TYPE,
				       .fields = FIELD("size_t bytes_alloc", 8, 8, 0));
	given_mmap(.start = 0x1000, .size = 0x1000, .path = "/libc.so.6");
	given_mmap(.start = 0x2000, .size = 0x1000, .path = "/app");
	for (uint64_t i = 0; i < 3; i++)
		given_sample(.time = 1 + i, .kernel = true, TRACE_DATA(kmalloc, uint64_t, 64 << i),
			     .chain = WORDS(PERF_CONTEXT_KERNEL, kernel + i, PERF_CONTEXT_USER,
					    libc, app + i % 2, app + 0x100));
}

// In the manual's order.
static const struct {
	void (*record)(void);
	const char *answer;
} questions[] = {
	{ record_clock, "app|load|5.0\napp|grow|3.0\napp|malloc|3.0\n" },
	{ record_clock, "parse|null|null|4.0\nload|null|null|2.0\n" },
	{ record_calls, "app|0|3|512|5.0\nother|1|4|-9|1.0\n" },
	{ record_wakeups, "db|2|4.0|6.0\nweb|1|1.0|1.0\n" },
	{ record_allocations, "0x0000000000000010|app|320\n0x0000000000000011|app|128\n" },
};

TEST_EACH(the_queries_in_the_manual_answer_their_questions, questions)
{
	g_auto(GStrv) parts =
		g_strsplit(read_file(source_path("docs/sql.md"), NULL), "```sql\n", 0);
	ck_assert_uint_eq(g_strv_length(parts), 1 + G_N_ELEMENTS(questions));
	*strstr(parts[1 + _i], "```") = '\0';
	questions[_i].record();
	write_recording();
	fastreport_ok("export", "--format", "sqlite", "-o", "perf.db");
	assert_same_text(query(parts[1 + _i]), questions[_i].answer);
}
