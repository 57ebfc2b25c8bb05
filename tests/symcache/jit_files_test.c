// A perf map or a jitdump names code only if the recorded process wrote it.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "support/command.h"
#include "support/given.h"

#define SECOND INT64_C(1000000000)
#define FEATURE_SAMPLE_TIME 21
#define FEATURE_CLOCK_DATA 29
#define BEFORE_ANY_BOOT (-1000000000)
#define BEYOND_ALL_PIDS 5000000

// Seconds on the recording's clock.
enum {
	EXEC_TIME = 1000,
	EXIT_TIME = 1010,
	END_TIME = 1011
};

static time_t clock_zero; // By the wall clock.

struct process {
	bool is_on_other_host, was_running, outlives;
	bool has_successor; // Another process gets its pid between the two samples.
	int ended_ago;	    // Default: an hour.
	int32_t pid;	    // Default: one that no process has.
	const char *jitdump, *program;
	uint64_t library; // Its address.
};

static void set_written(const char *path, int time)
{
	struct timespec written = { clock_zero + time, 1 };
	ck_assert_int_eq(utimensat(AT_FDCWD, path, (struct timespec[]){ written, written }, 0), 0);
}

static int32_t unused_pid(void)
{
	return BEYOND_ALL_PIDS + getpid();
}

// The kernel reads its clock once more for the record's body.
static void given_start(int32_t pid, uint64_t time)
{
	struct {
		int32_t ids[4];
		uint64_t time;
	} body = { { pid, 1, pid, 1 }, time + 100 };
	given_record(.type = PERF_RECORD_FORK, .pid = pid, .time = time, .body = &body,
		     .size = sizeof(body));
}

// Has samples at 0x1010 and 0x1110.
static void record(struct process process)
{
	struct utsname here;
	uname(&here);
	int32_t pid = process.pid ?: unused_pid();
	clock_zero = time(NULL) - (process.ended_ago ?: 3600) - END_TIME;
	given_event(.sample_type = FLAT_SAMPLE_TYPE, .attr.use_clockid = true,
		    .attr.clockid = CLOCK_MONOTONIC);
	given_string_feature(GIVEN_HOSTNAME, process.is_on_other_host ? "far" : here.nodename);
	given_feature(FEATURE_CLOCK_DATA,
		      (uint64_t[]){ 1, (clock_zero + EXEC_TIME) * SECOND, EXEC_TIME * SECOND }, 24);
	given_feature(FEATURE_SAMPLE_TIME,
		      (uint64_t[]){ (EXEC_TIME + 5) * SECOND, (EXEC_TIME + 6) * SECOND }, 16);
	uint64_t start = process.was_running ? 0 : EXEC_TIME * SECOND;
	if (process.has_successor)
		given_start(pid, start);
	given_comm(.pid = pid, .time = start, .name = "app", .exec = !process.was_running);
	given_mmap(.pid = pid, .time = start, .start = 0x1000, .size = 0x1000, .path = "//anon");
	struct stat program;
	if (process.program && stat(process.program, &program) == 0)
		given_mmap(.pid = pid, .time = start, .start = 0x5000, .size = 0x1000,
			   .path = process.program, .inode = program.st_ino);
	if (process.library)
		given_mmap(.pid = pid, .time = start, .start = process.library, .size = 0x1000,
			   .path = "/lib/ld.so");
	if (process.jitdump)
		given_mmap(.pid = pid, .time = start, .start = 0x9000, .size = 0x1000,
			   .path = process.jitdump);
	given_sample(.pid = pid, .time = (EXEC_TIME + 5) * SECOND, .ip = 0x1010);
	if (process.has_successor) {
		uint64_t time = (EXEC_TIME + 5) * SECOND + SECOND / 2;
		given_start(pid, time);
		given_mmap(.pid = pid, .time = time, .start = 0x1000, .size = 0x1000,
			   .path = "//anon");
	}
	given_sample(.pid = pid, .time = (EXEC_TIME + 6) * SECOND, .ip = 0x1110);
	if (!process.outlives)
		given_exit(.pid = pid, .time = EXIT_TIME * SECOND);
	set_written(write_recording(), END_TIME);
}

// NULL for `refusal` means that the code has its name.
static void assert_outcome(struct outcome outcome, const char *refusal)
{
	ck_assert_int_eq(outcome.status, 0);
	ck_assert_uint_eq(count_occurrences(outcome.out, "compiled"), refusal ? 0 : 2);
	if (refusal)
		assert_contains(outcome.err, refusal);
	else
		ck_assert_str_eq(outcome.err, "");
}

static const char *write_map(const char *root, int32_t pid, int written)
{
	const char *path =
		write_text(format("%s/tmp/perf-%d.map", root, pid), "1000 200 compiled\n");
	set_written(path, written);
	return path;
}

static const struct {
	struct process process;
	int written;
	bool is_under_symfs;
	const char *refusal;
} maps[] = {
	{ .written = EXEC_TIME + 1 },
	{ .written = EXIT_TIME },
	{ .written = END_TIME + 5 }, // A script fetched it.
	{ .written = EXEC_TIME - 1, .refusal = "older than the recorded" },
	{ .written = END_TIME + 600, .refusal = "after the recorded processes had ended" },
	{ { .outlives = true }, .written = END_TIME + 600 },
	{ { .was_running = true, .outlives = true }, .written = 1 },
	{ { .was_running = true },
	  .written = BEFORE_ANY_BOOT,
	  .refusal = "older than the recorded" },
	{ { .is_on_other_host = true }, .written = EXEC_TIME + 1, .refusal = "another host" },
	{ { .is_on_other_host = true }, .written = END_TIME + 600, .is_under_symfs = true },
	{ .written = END_TIME + 600, .is_under_symfs = true },
	{ .written = EXEC_TIME - 1, .is_under_symfs = true, .refusal = "older than the recorded" },
};

TEST_EACH(a_perf_map_must_be_of_its_host_and_of_its_process_s_time, maps)
{
	record(maps[_i].process);
	const char *map =
		write_map(maps[_i].is_under_symfs ? "root" : "", unused_pid(), maps[_i].written);
	run_ok("mkdir", "-p", "root");
	struct outcome outcome = fastreport("script", "--symfs", "root");
	unlink(map);
	assert_outcome(outcome, maps[_i].refusal);
}

TEST(a_perf_map_that_was_written_anew_after_its_process_is_not_used)
{
	const char *map =
		write_text(format("/tmp/perf-%d.map", unused_pid()), "1000 200 compiled\n");
	bool has_birth_time = strcmp(run_ok("stat", "--format=%W", map), "0\n") != 0;
	record((struct process){ .ended_ago = -10 });
	set_written(map, END_TIME + 1);
	struct outcome outcome = fastreport("script");
	unlink(map);
	assert_outcome(outcome, has_birth_time ? "had ended" : NULL);
}

TEST_LOOP(of_two_processes_with_one_pid_the_map_names_the_one_that_wrote_it, 2)
{
	record((struct process){ .has_successor = true });
	const char *map = write_map("", unused_pid(), _i ? EXIT_TIME : EXEC_TIME + 1);
	struct outcome outcome = fastreport("script", "-F", "ip,sym");
	unlink(map);
	ck_assert_str_eq(squeeze(outcome.out), _i ? "1010 [unknown]\n1110 compiled\n"
						  : "1010 compiled\n1110 [unknown]\n");
}

static const char *const other_forms[] = {
	"gzip <perf.data | fastreport script",
	"mkdir in; cp perf.data in/data; : >in/data.0; fastreport script -i in",
};

TEST_EACH(a_later_process_with_the_pid_is_found_in_any_stored_recording, other_forms)
{
	record((struct process){ .has_successor = true });
	const char *map = write_map("", unused_pid(), EXIT_TIME);
	struct outcome outcome = shell("%s -F ip,sym", other_forms[_i]);
	unlink(map);
	ck_assert_str_eq(squeeze(outcome.out), "1010 [unknown]\n1110 compiled\n");
}

// This test's own process has the pid, and started an hour after the recording.
TEST_LOOP(the_perf_map_of_a_process_that_has_the_pid_now_is_not_used, 2)
{
	record((struct process){ .pid = getpid(), .was_running = true, .outlives = true });
	const char *map = write_map("", getpid(), _i ? END_TIME + 3605 : EXEC_TIME);
	struct outcome outcome = fastreport("script");
	unlink(map);
	assert_outcome(outcome, _i ? "had ended" : NULL);
}

TEST_LOOP(a_process_that_still_runs_tells_when_it_started, 2)
{
	record((struct process){
		.pid = getpid(), .was_running = true, .outlives = true, .ended_ago = -10 });
	const char *map = write_map("", getpid(), _i ? END_TIME - 3600 : END_TIME + 600);
	struct outcome outcome = fastreport("script");
	unlink(map);
	assert_outcome(outcome, _i ? "older than the recorded" : NULL);
}

static const struct {
	const char *text;
	int written;
	bool is_refused;
} maps_of_attached[] = {
	{ "8000 10 a\n1000 200 compiled\n9000 10 b\n", EXEC_TIME, true },
	{ "1000 2000 compiled\n", EXEC_TIME, true },
	{ "5000 10 Builtin:a\n8000 10 a\n1000 200 compiled\n9000 10 b\n", EXEC_TIME, true },
	// The process has freed some code, or made more since perf read its mappings.
	{ "1000 200 compiled\n8000 10 a\n9000 10 b\n", EXEC_TIME, false },
	{ "8000 10 a\n1000 200 compiled\n1800 10 b\n", EXEC_TIME, false },
	{ "8000 10 a\n1000 200 compiled\n9000 10 b\n", EXIT_TIME, false },
	{ "8000 10 JS:~a\n9000 10 JS:~b\n1000 200 compiled\n", EXEC_TIME, false },
};

TEST_EACH(the_map_of_a_process_that_was_attached_and_is_gone_must_fit_its_memory, maps_of_attached)
{
	record((struct process){ .was_running = true, .program = "/bin/sh", .ended_ago = 1 });
	const char *map =
		write_text(format("/tmp/perf-%d.map", unused_pid()), maps_of_attached[_i].text);
	set_written(map, maps_of_attached[_i].written);
	struct outcome outcome = fastreport("script");
	unlink(map);
	assert_outcome(outcome, maps_of_attached[_i].is_refused ? "older than the recorded" : NULL);
}

static const struct {
	uint64_t library;
	bool is_fixed;
} layouts[] = {
	{ 0x7ffff7fcb000, true },  { 0x555555554000, true },  { 0xfffff7fbe000, true },
	{ 0x7ffbf7fcb000, false }, { 0x555556554000, false },
};

TEST_EACH(a_map_that_fits_proves_nothing_without_random_addresses, layouts)
{
	record((struct process){
		.was_running = true, .library = layouts[_i].library, .ended_ago = 1 });
	const char *map = write_map("", unused_pid(), EXEC_TIME);
	struct outcome before = fastreport("script"),
		       vouched = fastreport("script", "--symfs", "/");
	set_written(map, EXIT_TIME);
	struct outcome during = fastreport("script");
	unlink(map);
	assert_outcome(before, layouts[_i].is_fixed ? "may be older than the recorded" : NULL);
	assert_outcome(vouched, NULL);
	assert_outcome(during, NULL);
}

TEST_EACH(a_stream_has_no_names_from_a_map_that_any_process_could_have_written, layouts)
{
	record((struct process){ .library = layouts[_i].library });
	write_recording(.pipe = true);
	const char *map = write_map("", unused_pid(), EXIT_TIME);
	struct outcome outcome = shell("cat perf.data | fastreport script");
	struct outcome stored = shell("cat perf.data | fastreport report -s sym");
	unlink(map);
	assert_outcome(outcome, layouts[_i].is_fixed ? "only against a recording in a file" : NULL);
	assert_contains(stored.out, "compiled");
}

TEST(an_attached_process_is_no_older_than_its_program)
{
	const char *program = write_text("program", "");
	bool has_birth_time = strcmp(run_ok("stat", "--format=%W", program), "0\n") != 0;
	record((struct process){ .was_running = true, .program = program, .ended_ago = -60 });
	const char *map = write_map("", unused_pid(), END_TIME - 70);
	struct outcome outcome = fastreport("script");
	unlink(map);
	assert_outcome(outcome, has_birth_time ? "older than the recorded" : NULL);
}

TEST(an_unreadable_perf_map_is_not_called_missing)
{
	record((struct process){ 0 });
	const char *map = write_map("root", unused_pid(), EXIT_TIME);
	chmod(map, 0);
	const char *without_privilege =
		getuid() ? "" : "setpriv --bounding-set=-dac_override,-dac_read_search";
	struct outcome outcome = shell("%s fastreport script --symfs root", without_privilege);
	assert_outcome(outcome, ".map (Permission denied)");
	assert_lacks(outcome.err, "missing");
}

static void write_jitdump(const char *path, int loaded, int written)
{
	struct {
		uint32_t header[10];
		struct load {
			uint32_t kind, size;
			uint64_t time, pid, address, start, code_size, index;
			char name[16];
		} loads[2];
	} dump = { .header = { 0x4A695444, 1, 40, 62, 0, 1 } };
	for (uint64_t i = 0; i < 2; i++) {
		dump.loads[i] = (struct load){ .size = sizeof(struct load),
					       .time = loaded * SECOND,
					       .pid = 1,
					       .start = 0x1000 + 0x100 * i,
					       .code_size = 0x100,
					       .index = i };
		g_snprintf(dump.loads[i].name, sizeof(dump.loads[i].name), "compiled%d", (int)i);
	}
	set_written(write_file(path, &dump, sizeof(dump)), written);
}

static const struct {
	bool is_on_other_host;
	const char *path; // It was recorded as run/jit-1.dump.
	int loaded, written;
	const char *refusal;
} jitdumps[] = {
	{ false, "run/jit-1.dump", EXEC_TIME + 1, EXEC_TIME + 1, NULL },
	{ false, "run/jit-1.dump", EXEC_TIME + 1, EXEC_TIME - 1, "other processes" },
	{ false, "run/jit-1.dump", EXEC_TIME + 1, END_TIME + 600, "other processes" },
	{ true, "run/jit-1.dump", EXEC_TIME + 1, EXEC_TIME + 1, "another host" },
	{ true, "jit-1.dump", EXEC_TIME + 1, END_TIME + 600, NULL },
	{ true, "jit-1.dump", EXEC_TIME - 1, END_TIME + 600, "other processes" },
};

TEST_EACH(a_jitdump_must_be_of_its_host_and_of_its_process_s_time, jitdumps)
{
	record((struct process){ .is_on_other_host = jitdumps[_i].is_on_other_host,
				 .jitdump = scratch_path("run/jit-1.dump") });
	write_jitdump(jitdumps[_i].path, jitdumps[_i].loaded, jitdumps[_i].written);
	assert_outcome(fastreport("script"), jitdumps[_i].refusal);
}

TEST(a_jitdump_that_several_processes_map_is_missed_once)
{
	for (int32_t pid = 1; pid <= 3; pid++) {
		given_mmap(.pid = pid, .start = 0x9000, .size = 0x1000, .path = "/gone/jit-1.dump");
		given_sample(.pid = pid, .time = 2, .ip = 0x1010);
	}
	write_recording();
	assert_contains(fastreport("script").err, "beside the recording): 1\n");
}

TEST(doctor_lists_a_jitdump_once)
{
	const char *path = scratch_path("jit-1.dump");
	write_jitdump(path, 0, 1);
	given_event(.sample_type = DWARF_SAMPLE_TYPE);
	given_mmap(.time = 1, .start = 0x9000, .size = 0x1000, .path = path);
	for (uint64_t ip = 0x1010; ip < 0x1200; ip += 0x100)
		given_sample(.time = 2, .ip = ip, .chain = WORDS(PERF_CONTEXT_USER), .sp = 0x7000,
			     .stack = WORDS(1, 2, 3, 4));
	write_recording();
	ck_assert_uint_eq(count_occurrences(fastreport_ok("doctor"), path), 1);
}

// The shell writes the map for the program that it becomes.
TEST_LOOP(a_real_process_is_dated_by_the_kernel_s_clock, UNLESS_SANITIZED(2))
{
	compile(.source = "generated_loop.c");
	const char *age = _i ? "touch -d '10 minutes ago' /tmp/perf-$$.map" : ":";
	perf_record(require_perf(0), "perf.data", "-e", "cpu-clock:u", "-F", "1000", "sh", "-c",
		    format("echo $$ >pid; echo '10000000 100 compiled' >/tmp/perf-$$.map; %s; "
			   "exec ./program",
			   age));
	struct outcome outcome = fastreport("report", "-s", "sym");
	shell_ok("rm /tmp/perf-$(cat pid).map");
	ck_assert_uint_eq(count_occurrences(outcome.out, "compiled"), !_i);
	ck_assert_uint_eq(count_occurrences(outcome.err, "older than the recorded"), _i);
}
