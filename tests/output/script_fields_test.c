// `script`: the fields and records that few runs ask for.
#include <inttypes.h>

#include "support/command.h"
#include "support/given.h"

#define SECOND UINT64_C(1000000000)
#define CLOCK_DATA 29

TEST(the_time_of_day_counts_from_the_recorded_clock)
{
	const uint64_t clock[] = { 1 | UINT64_C(1) << 32, 86400 * SECOND + 500, 10 * SECOND };
	given_feature(CLOCK_DATA, clock, sizeof(clock));
	given_sample(.time = 9 * SECOND, .ip = 1);
	given_sample(.time = 71 * SECOND + 1000, .ip = 1);
	write_recording();
	assert_same_text(shell_ok("TZ=UTC fastreport script -F tod,time --reltime"),
			 "1970-01-01 23:59:59.000000     0.000000: \n"
			 "1970-01-02 00:01:01.000001    62.000001: \n");
	assert_contains(shell_ok("TZ=EET-2 fastreport script -F tod --ns"),
			"1970-01-02 02:01:01.000001500 \n");
}

TEST(branches_are_offsets_in_their_files)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK);
	given_mmap(.start = 0x7000, .size = 0x1000, .pgoff = 0x2000, .path = "/a.so");
	given_sample(.time = 1, .ip = 0x7000, .branches = WORDS(1, 0x7010, 0x99, 2));
	write_recording();
	assert_same_text(fastreport_ok("script", "-F", "brstackoff,dso"),
			 " 0x2010 (/a.so)/0x99 ([unknown])/P/-/-/0//- \n");
}

static const char two_lines[] = "\t.file 1 \"lines.txt\"\n"
				"\t.text\n\t.globl _start\n\t.type _start, @function\n"
				"_start:\n\t.loc 1 1\n\tadd %rax, %rdx\n"
				"\t.loc 1 2\n\tjmp _start\n\t.size _start, 5\n";

static uint64_t given_two_instructions_with(uint64_t fields)
{
	write_text("lines.txt", "\tfirst\033\r\nsecond\n");
	const char *program =
		compile(.text = two_lines, .flags = "-x assembler -g -nostdlib -static");
	given_event(.sample_type = FLAT_SAMPLE_TYPE | fields);
	given_mmap(.start = 0x400000, .size = 0x2000, .path = program,
		   .build_id = build_id_of(program));
	return symbol_address(program, "_start");
}

static uint64_t given_two_instructions(void)
{
	return given_two_instructions_with(0);
}

TEST(the_sampled_instruction_is_read_from_its_file)
{
	uint64_t start = given_two_instructions();
	given_sample(.time = 1, .ip = start);
	given_sample(.time = 2, .ip = start + 3);
	given_sample(.time = 3, .ip = 0x10);
	write_recording();
	assert_same_text(fastreport_ok("script", "-F", "insnlen,insn,disasm"),
			 format(" ilen: 3 insn: 48 01 c2\t\tadd    %%rax,%%rdx\n"
				" ilen: 2 insn: eb fb\t\tjmp    %" PRIx64
				" <_start+0x0>\n ilen: 0\n",
				start));
}

TEST(a_listing_has_each_instructions_bytes_if_asked)
{
	uint64_t start = given_two_instructions();
	given_sample(.time = 1, .ip = start);
	write_recording();
	assert_matches(fastreport_ok("annotate", "--stdio", "--asm-raw"), ":   48 01 c2 +add ");
}

TEST(the_code_between_branches_is_listed_up_to_the_sample)
{
	uint64_t start = given_two_instructions_with(PERF_SAMPLE_BRANCH_STACK), jump = start + 3;
	given_sample(.time = 1, .ip = start,
		     .branches = WORDS(2, jump, start, 2 | 4 << 4, jump, start, 1));
	given_sample(.time = 2, .ip = start,
		     .branches = WORDS(2, start + 1, start, 0, 1, start, 0));
	write_recording();
	assert_same_text(
		squeeze(shell_ok(
			"fastreport script -F brstackinsnlen | sed 's/00000000004.....//'")),
		squeeze("_start+3:\ninsn: eb fb ilen: 2 # MISPRED\ninsn: 48 01 c2 ilen: 3\n"
			"insn: eb fb ilen: 2 # PRED 4 cycles [4] 0.50 IPC\ninsn: 48 01 c2 ilen: "
			"3\n\n\n"
			"_start:\ninsn: 48 01 c2 ilen: 3\nmismatch of LBR data and executable\n"
			"insn: 48 01 c2 ilen: 3\n"));
	assert_contains(fastreport_ok("script", "-F", "brstackdisasm"),
			format("\t%016" PRIx64 "\tadd    %%rax,%%rdx\n", start));
}

TEST(each_event_can_have_a_file_of_its_own)
{
	given_event(.name = "cpu/cycles/");
	given_event(.name = "faults");
	given_sample(.time = 1, .ip = 1, .period = 5);
	given_sample(.time = 2, .ip = 1, .period = 7, .event = 1);
	write_recording();
	ck_assert_str_eq(
		shell_ok("chmod 600 perf.data; fastreport script -F period --per-event-dump"), "");
	ck_assert_str_eq(shell_ok("cat perf.data.cpu_cycles_.dump | xargs"), "5\n");
	ck_assert_str_eq(shell_ok("cat perf.data.faults.dump | xargs; stat -c %%a *faults.dump"),
			 "7\n600\n");
}

TEST(the_files_of_events_stay_apart_and_beside_the_recording)
{
	const char *const names[] = { "../a", ".._a", "../a" };
	for (unsigned i = 0; i < G_N_ELEMENTS(names); i++)
		given_event(.name = names[i]);
	for (unsigned i = 0; i < G_N_ELEMENTS(names); i++)
		given_sample(.time = 1 + i, .ip = 1, .period = 1 + i, .event = i);
	write_recording();
	assert_same_text(shell_ok("fastreport script -F period --per-event-dump && LC_ALL=C && "
				  "for file in *.dump; do echo $file $(cat $file); done"),
			 "perf.data..._a.2.dump 2\nperf.data..._a.dump 1 3\n");
}

TEST(a_kernel_module_can_go_by_its_path)
{
	given_mmap(.kernel = true, .start = 0x1000, .size = 0x1000, .path = "/lib/a.ko");
	given_sample(.time = 1, .kernel = true, .ip = 0x1000);
	write_recording();
	assert_contains(fastreport("script").out, "([a])");
	assert_contains(fastreport("script", "--show-kernel-path").out, "(/lib/a.ko)");
}

TEST(a_source_line_is_shown_when_its_thread_gets_there)
{
	uint64_t start = given_two_instructions();
	for (int i = 0; i < 20000; i++) // Several chunks.
		given_sample(.time = SECOND + i, .tid = 100 + i % 2, .ip = start);
	given_sample(.time = 200000 * SECOND, .ip = start + 3);
	given_sample(.time = 200001 * SECOND, .ip = start);
	write_recording();
	const char *text = fastreport_ok("script", "-F", "tid,time,srccode", "--reltime");
	ck_assert(g_str_has_prefix(text,
				   "    100     0.000000: \n|1        \tfirst\\x1b\n"
				   "    101     0.000000: \n|1        \tfirst\\x1b\n    100 "));
	assert_contains(text, "199999.000000: \n|2        second\n    100 200000.000000: \n|1 ");
	ck_assert_uint_eq(count_occurrences(text, "|"), 4);
}

TEST(a_stack_can_end_at_a_function)
{
	given_ksymbol(.time = 1, .start = 0x1000, .size = 0x100, .name = "inner");
	given_ksymbol(.time = 1, .start = 0x2000, .size = 0x100, .name = "middle");
	given_ksymbol(.time = 1, .start = 0x3000, .size = 0x100, .name = "outer");
	given_sample(.time = 2, .kernel = true,
		     .chain = WORDS(PERF_CONTEXT_KERNEL, 0x1010, 0x2010, 0x3010));
	write_recording();
	assert_same_text(squeeze(fastreport_ok("script", "-F", "ip,sym", "--stop-bt", "x,middle")),
			 squeeze("1010 inner\n2010 middle\n"));
}

TEST(rounds_come_with_the_order_of_the_file)
{
	given_sample(.time = 2 * SECOND, .ip = 1);
	given_round();
	given_sample(.time = SECOND, .ip = 1);
	write_recording();
	assert_same_text(fastreport_ok("script", "-F", "time", "--show-round-events"),
			 "    2.000000: \nPERF_RECORD_FINISHED_ROUND\n    1.000000: \n");
}

TEST(namespaces_cgroups_and_bpf_programs_are_shown_if_asked_for)
{
	const uint64_t spaces[] = {
		7 | UINT64_C(8) << 32, 5, 4, 0xa, 4, 0xb, 4, 0xc, 4, 0xd, 4, 0xe
	};
	const struct {
		uint64_t id;
		char path[8];
	} cgroup = { 9, "/job\033" };
	const uint32_t program[] = { 1, 5, 0, 0 };
	given_record(.time = 1, .type = PERF_RECORD_NAMESPACES, .body = spaces,
		     .size = sizeof(spaces));
	given_record(.time = 2, .type = PERF_RECORD_CGROUP, .body = &cgroup,
		     .size = sizeof(cgroup));
	given_record(.time = 3, .type = PERF_RECORD_BPF_EVENT, .body = program,
		     .size = sizeof(program));
	write_recording();
	assert_same_text(fastreport_ok("script"), "");
	assert_same_text(fastreport_ok("script", "-F", "period", "--show-namespace-events",
				       "--show-cgroup-events", "--show-bpf-events"),
			 "PERF_RECORD_NAMESPACES 7/8 - nr_namespaces: 5\n"
			 "\t\t[0/net: 4/0xa, 1/uts: 4/0xb, 2/ipc: 4/0xc, 3/pid: 4/0xd, \n\t\t "
			 "4/user: 4/0xe]\n"
			 "PERF_RECORD_CGROUP cgroup: 9 /job\\x1b\n"
			 "PERF_RECORD_BPF_EVENT type 1, flags 0, id 5\n");
}
