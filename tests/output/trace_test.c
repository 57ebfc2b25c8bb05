// `trace -s`: the system calls of a recording.
#include "support/command.h"
#include "support/given_tracepoints.h"

#define MS UINT64_C(1000000)

struct call_data {
	int64_t number, result;
};

static int given_call_pair(const char *enter, const char *exit, const char *number)
{
	const char *field = format("\tfield:long %s;\toffset:8;\tsize:8;\tsigned:1;\n", number);
	int first = given_tracepoint(.name = enter, .fields = field);
	given_tracepoint(.name = exit,
			 .fields = format("%s%s", field, FIELD("long ret", 16, 8, 1)));
	return first;
}

static int given_raw_pair(void)
{
	return given_call_pair("raw_syscalls:sys_enter", "raw_syscalls:sys_exit", "id");
}

struct given_call {
	int pair;
	int32_t pid;
	int64_t number, result;
	uint64_t start, end; // 0 leaves that event out.
};
#define given_call(...) add_call(&(struct given_call){ __VA_ARGS__ })

static void add_call(const struct given_call *call)
{
	if (call->start)
		given_sample(.time = call->start, .pid = call->pid, .ip = 0x10,
			     TRACE_DATA(call->pair, struct call_data, call->number, 0));
	if (call->end)
		given_sample(.time = call->end, .pid = call->pid, .ip = 0x10,
			     TRACE_DATA(call->pair + 1, struct call_data, call->number,
					call->result));
}

static const char *summary(const char *options)
{
	write_recording();
	return squeeze(
		shell_ok("fastreport trace -s %s | grep -E 'events,|[0-9]%%$|N/A'", options));
}

TEST(each_thread_has_calls_errors_and_times)
{
	given_raw_pair();
	given_string_feature(GIVEN_ARCH, "x86_64");
	given_comm(.time = 1, .name = "app");
	given_call(.number = 59, .end = 1 * MS);
	given_call(.number = 0, .start = 2 * MS, .end = 3 * MS, .result = -11);
	given_call(.number = 1, .start = 3 * MS, .end = 9 * MS, .pid = 200);
	given_call(.number = 0, .start = 4 * MS, .end = 7 * MS, .result = -4096);
	given_call(.number = 231, .start = 8 * MS);
	assert_same_text(summary(""), ":200 (200), 2 events, 25.0%\n"
				      "write 1 0 6.000 6.000 6.000 6.000 0.00%\n"
				      "app (100), 6 events, 75.0%\n"
				      "read 2 1 4.000 1.000 2.000 3.000 50.00%\n"
				      "execve 1 0 N/A N/A N/A N/A N/A\n");
	assert_same_text(summary("--summary-mode total --time 0.0015,"),
			 "write 1 0 6.000 6.000 6.000 6.000 0.00%\n"
			 "read 2 1 4.000 1.000 2.000 3.000 50.00%\n");
}

TEST(a_call_across_a_loss_counts_but_is_not_timed)
{
	given_raw_pair();
	given_string_feature(GIVEN_ARCH, "x86_64");
	given_call(.start = 1 * MS, .end = 2 * MS);
	given_call(.start = 3 * MS);
	given_lost(.time = 90 * MS, .count = 8);
	given_call(.end = 90 * MS);
	assert_contains(summary(""), "read 2 0 1.000 1.000 1.000 1.000 ");
}

TEST(a_call_that_is_chosen_by_its_argument_keeps_its_error)
{
	const char *number = FIELD("long __syscall_nr", 8, 8, 1);
	int pair = given_tracepoint(.name = "syscalls:sys_enter_close",
				    .fields = format("%s%s", number, FIELD("long fd", 16, 8, 1)));
	given_tracepoint(.name = "syscalls:sys_exit_close",
			 .fields = format("%s%s", number, FIELD("long ret", 16, 8, 1)));
	given_call(.pair = pair, .start = 1 * MS, .end = 2 * MS, .result = -9);
	given_call(.pair = pair, .start = 3 * MS, .end = 4 * MS);
	assert_contains(summary("--where 'fd == 0'"), "close 2 1 2.000 ");
	assert_contains(summary("--where 'ret < 0'"), "close 1 1 N/A ");
}

TEST(calls_on_only_some_cpus_count_but_are_not_timed)
{
	given_raw_pair();
	given_string_feature(GIVEN_ARCH, "x86_64");
	given_command_line("perf record -C 0");
	given_call(.start = 1 * MS, .end = 2 * MS, .result = -2);
	assert_contains(summary(""), "read 1 1 N/A N/A N/A N/A N/A\n");
	assert_contains(fastreport("trace", "-s").err, "it has only some CPUs");
}

static const struct {
	const char *cpu;
	uint64_t code; // Where the task has it.
	int64_t number;
	const char *name;
} names[] = {
	{ "x86_64", 0x7f0000000000, 5, "fstat" },
	{ "x86_64", 0x7f0000000000, 334, "rseq" },
	{ "x86_64", 0xf7000000, 5, "open" },
	{ "i686", 0xf7000000, 403, "clock_gettime64" },
	{ "aarch64", 0xffff00000000, 63, "read" },
	{ "aarch64", 0xffff00000000, 435, "clone3" },
	{ "aarch64", 0xf7000000, 63, "syscall_63" },
	{ "x86_64", 0x7f0000000000, 400, "syscall_400" },
	{ "riscv64", 0x3f00000000, 435, "syscall_435" },
};

TEST_EACH(a_number_is_named_as_on_the_tasks_cpu, names)
{
	given_raw_pair();
	given_string_feature(GIVEN_ARCH, names[_i].cpu);
	given_mmap(.time = 1, .start = names[_i].code, .size = 0x1000, .path = "[vdso]");
	given_call(.number = names[_i].number, .start = 2, .end = 3);
	assert_contains(summary(""), format("\n%s 1 0 ", names[_i].name));
}

TEST_LOOP(named_events_serve_unless_the_raw_ones_are_there, 2)
{
	int named = given_call_pair("syscalls:sys_enter_newuname", "syscalls:sys_exit_newuname",
				    "__syscall_nr");
	int raw = _i ? given_raw_pair() : 0;
	given_string_feature(GIVEN_ARCH, "x86_64");
	given_call(.pair = named, .number = 63, .start = 1 * MS, .end = 3 * MS, .result = -14);
	if (raw)
		given_call(.pair = raw, .number = 63, .start = 1 * MS, .end = 3 * MS,
			   .result = -14);
	assert_same_text(summary(""), ":100 (100), 2 events, 100.0%\n"
				      "uname 1 1 2.000 2.000 2.000 2.000 0.00%\n");
}

TEST(a_recording_without_calls_is_told_what_to_record)
{
	given_sample(.ip = 0x10);
	write_recording();
	struct outcome outcome = fastreport("trace", "-s");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "-e raw_syscalls:sys_enter,raw_syscalls:sys_exit");
	ck_assert_int_eq(fastreport("trace").status, 2);
}

TEST_LOOP(a_real_program_has_the_summary_that_perf_gives, perf_count())
{
	const char *perf = require_perf(_i);
	const char *program = compile(.text = "#include <unistd.h>\n"
					      "int main(void) { for (int i = 0; i < 50; i++) {\n"
					      "close(-1); usleep(100); } }\n");
	perf_record(perf, "perf.data", "-e", "raw_syscalls:sys_enter,raw_syscalls:sys_exit",
		    program);
	const char *pick =
		"grep -E '^ +(close|clock_nanosleep) ' | awk '{print $1,$2,$3,$5,$7}' | sort";
	const char *ours = shell_ok("fastreport trace -s | %s", pick);
	assert_contains(ours, "clock_nanosleep 50 0 ");
	assert_same_text(ours, shell_ok("%s trace -i perf.data -s 2>&1 | %s", perf, pick));
}
