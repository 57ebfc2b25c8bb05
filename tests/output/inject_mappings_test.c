// inject -j, -B and their kin, which write a recording's mappings anew.
#include <time.h>

#include "support/toy.h"

#define CODE 0x10000000
#define WORKER_PID 200

static GByteArray *dump;

static void put(const void *bytes, size_t size)
{
	g_byte_array_append(dump, bytes, (guint)size);
}

static void put_record_start(uint32_t kind, size_t body_size, uint64_t time)
{
	put((uint32_t[]){ kind, 16 + (uint32_t)body_size }, 8);
	put(&time, 8);
}

// Each function is 16 bytes of `nop`, whose second half is on the line after `line`.
static void put_function(uint64_t time, uint32_t pid, uint64_t start, const char *name,
			 uint32_t line)
{
	static uint64_t index;
	if (line) {
		put_record_start(2, 16 + 2 * (16 + sizeof("/src/a.js")), time);
		put((uint64_t[]){ start, 2 }, 16);
		for (uint32_t i = 0; i < 2; i++) {
			put((uint64_t[]){ start + 8 * (uint64_t)i, line + i }, 16);
			put("/src/a.js", sizeof("/src/a.js"));
		}
	}
	put_record_start(0, 40 + strlen(name) + 1 + 16, time);
	put((uint32_t[]){ pid, pid }, 8);
	put((uint64_t[]){ start, start, 16, ++index }, 32);
	put(name, strlen(name) + 1);
	put(keep(g_strnfill(16, '\x90')), 16);
}

static void put_move_of_first(uint64_t time, uint64_t to)
{
	put_record_start(1, 48, time);
	put((uint64_t[]){ DEFAULT_PID, to, CODE, to, 16, 1 }, 48);
}

static void start_compiler(bool shares_clock)
{
	given_event(.attr.use_clockid = shares_clock, .attr.clockid = CLOCK_MONOTONIC);
	given_comm(.time = 1, .name = "vm");
	given_mmap(.time = 2, .start = 0x9000, .size = 0x1000,
		   .path = scratch_path("jit-100.dump"));
	given_mmap(.time = 3, .start = CODE, .size = 0x1000, .path = "//anon");
	dump = keep(g_byte_array_new());
	put((uint32_t[10]){ 0x4A695444, 1, 40, 62, 0, DEFAULT_PID }, 40);
}

static const char *const layouts[] = { "-o out.data", "-z -o out.data", "-B >out.data" };

// The output needs no jitdump.
static void inject_functions(const char *layout)
{
	write_file("jit-100.dump", dump->data, dump->len);
	write_recording();
	shell_ok("fastreport inject -j -i perf.data %s && rm jit-100.dump", layout);
}

static void assert_all_readers_show(const char *fields, const char *expected)
{
	const char *const readers[] = { "fastreport", require_perf(0) };
	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
		struct outcome outcome = shell(
			"%s script -i out.data -G -F ip,%s | tr -s ' \\n' ' '", readers[i], fields);
		ck_assert_str_eq(g_strstrip(keep(g_strdup(outcome.out))), expected);
		assert_lacks(outcome.err, "jit-100");
	}
}

TEST_EACH(functions_keep_their_times_through_moves_forks_and_new_mappings, layouts)
{
	start_compiler(true);
	put_function(10, DEFAULT_PID, CODE, "mover", 0);
	put_move_of_first(20, CODE + 0x100);
	put_function(26, WORKER_PID, CODE + 0x200, "of_worker", 0);
	put_function(30, DEFAULT_PID, CODE + 0x100, "heir", 0);
	given_sample(.time = 5, .ip = CODE + 1);
	given_sample(.time = 11, .ip = CODE + 2);
	given_mmap(.time = 12, .start = CODE, .size = 0x1000, .path = "//anon", .data = true);
	given_mmap(.time = 13, .start = CODE, .size = 0x2000, .path = "//anon");
	given_sample(.time = 14, .ip = CODE + 3);
	given_sample(.time = 21, .ip = CODE + 4);
	given_fork(.time = 25, .pid = WORKER_PID, .ppid = DEFAULT_PID, .ptid = DEFAULT_PID);
	given_sample(.time = 31, .ip = CODE + 0x105);
	given_sample(.time = 32, .ip = CODE + 0x106, .pid = WORKER_PID);
	given_sample(.time = 33, .ip = CODE + 0x207, .pid = WORKER_PID);
	given_sample(.time = 34, .ip = CODE + 0x208);
	inject_functions(layouts[_i]);
	assert_all_readers_show("sym,symoff",
				"10000001 [unknown] 10000002 mover+0x2 10000003 mover+0x3 "
				"10000004 [unknown] 10000105 heir+0x5 10000106 mover+0x6 "
				"10000207 of_worker+0x7 10000208 [unknown]");
}

TEST(functions_have_their_lines_and_instructions_in_one_file)
{
	start_compiler(true);
	put_function(10, DEFAULT_PID, CODE, "JS:*bare", 0);
	put_function(11, DEFAULT_PID, CODE + 0x100, "JS:*first", 300);
	put_function(12, DEFAULT_PID, CODE + 0x200, "JS:*second", 7);
	const uint64_t addresses[] = { CODE + 0x100, CODE + 0x10f, CODE + 0x207, CODE + 0x208 };
	for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
		given_sample(.time = 20 + i, .ip = addresses[i]);
	given_sample(.time = 30, .ip = CODE + 1, .period = 1000);
	inject_functions("-o out.data");
	ck_assert_str_eq(shell_ok("ls jitted-* | wc -l"), "1\n");
	const char *const readers[] = { "fastreport", require_perf(0) };
	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
		ck_assert_str_eq(
			shell_ok("%s script -i out.data -G -F ip,sym,srcline | grep -o 'a.js.*'",
				 readers[i]),
			"a.js:300\na.js:301\na.js:7\na.js:8\n");
	assert_contains(fastreport_ok("annotate", "-i", "out.data", "--stdio", "JS:second"), "nop");
}

TEST(without_a_common_clock_an_address_that_was_used_twice_stays_ambiguous)
{
	start_compiler(false);
	put_function(1000, DEFAULT_PID, CODE, "early", 0);
	put_function(2000, DEFAULT_PID, CODE + 8, "late", 0);
	for (uint64_t i = 0; i < 3; i++)
		given_sample(.time = 10 + i, .ip = CODE + 8 * i + 1);
	inject_functions("-o out.data");
	assert_all_readers_show("sym", "10000001 early 10000009 [ambiguous] 10000011 late");
}

static const struct {
	const char *flag;
	bool keeps_unused, marks_mappings, lists_unused;
} id_flags[] = {
	{ "-B", false, true, false },
	{ "--mmap2-buildid-all", true, true, false },
	{ "--buildid-all", true, false, true },
};

TEST_EACH(build_ids_go_into_mappings_or_the_list, id_flags)
{
	const char *idle = compile(.source = "callback.c", .flags = "-Wl,--build-id=0x1d1e1d1e");
	shell_ok("mv %s idle", idle);
	const char *busy = compile(.source = "callback.c", .flags = "-Wl,--build-id=0xb0b0b0b0");
	given_mmap(.time = 1, .start = 0x10000, .size = 0x2000, .path = busy, .v1 = true);
	given_mmap(.time = 2, .start = 0x20000, .size = 0x2000, .path = scratch_path("idle"));
	given_sample(.time = 3, .ip = 0x11010);
	write_recording();
	fastreport_ok("inject", id_flags[_i].flag, "-i", "perf.data", "-o", "out.data");
	assert_same_text(fastreport_ok("script", "-i", "out.data"), fastreport_ok("script"));
	const char *perf = require_perf(0);
	const char *mappings = shell_ok("%s script -i out.data --show-mmap-events", perf);
	ck_assert_int_eq(strstr(mappings, "/idle") != NULL, id_flags[_i].keeps_unused);
	ck_assert_int_eq(strstr(mappings, "<b0b0b0b0>") != NULL, id_flags[_i].marks_mappings);
	ck_assert_int_eq(strstr(shell_ok("%s buildid-list -i out.data", perf), "1d1e1d1e") != NULL,
			 id_flags[_i].lists_unused);
}

TEST(mappings_without_times_cannot_be_moved)
{
	given_event(.no_sample_id_all = true);
	given_sample(.ip = 0x1000);
	write_recording();
	struct outcome outcome = fastreport("inject", "-j", "-i", "perf.data", "-o", "out.data");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "its records have no times");
}

// Node.js 20 writes this over the start of a file's name, and perf loses its place at the NUL.
#define SCRIPT "/srv/application/main.js"
#define SPOILT_SCRIPT "]\x16\x01\0zzzzzzzzzzzz/main.js"

TEST_LOOP(the_files_that_perf_makes_give_true_lines_or_none, 2)
{
	start_compiler(true);
	((uint32_t *)dump->data)[4] = 0xdeadbeef; // V8's mark.
	put_record_start(2, 16 + 6 * (16 + sizeof(SCRIPT)), 10);
	put((uint64_t[]){ CODE, 6 }, 16);
	for (uint64_t i = 0; i < 6; i++) {
		put((uint64_t[]){ CODE + 64 + 2 * i, 1 + i }, 16);
		put(SPOILT_SCRIPT, sizeof(SPOILT_SCRIPT));
	}
	put_function(10, DEFAULT_PID, CODE, "JS:*f " SCRIPT ":1:1", 0);
	for (uint64_t i = 0; i < 6; i++)
		given_sample(.time = 20 + i, .ip = CODE + 2 * i);
	write_file("jit-100.dump", dump->data, dump->len);
	write_recording();
	shell_ok("%s inject -j -i perf.data -o out.data", require_perf(0));
	if (_i)
		shell_ok("rm jit-100.dump");
	ck_assert_str_eq(shell_ok("fastreport script -i out.data -G -F ip,srcline | "
				  "grep -o '[^ ]*:[0-9]*$' | tr '\\n' ' '"),
			 _i ? "main.js:1 main.js:2 "
			    : "main.js:1 main.js:2 main.js:3 main.js:4 main.js:5 main.js:6 ");
}
