// Samples of accesses to memory: their sources, and what lies at their addresses.
#include <inttypes.h>

#include "support/command.h"
#include "support/given.h"

#define ACCESS_SAMPLE_TYPE                                                                         \
	(FLAT_SAMPLE_TYPE | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT |  \
	 PERF_SAMPLE_PHYS_ADDR)
#define L1_HIT 0x10268100142
#define L3_HIT 0x10650100842

static const char *rows(const char *options)
{
	return squeeze(shell_ok("fastreport report --stdio -q %s", options));
}

static void given_accesses(void)
{
	given_event(.sample_type = ACCESS_SAMPLE_TYPE);
	given_mmap(.time = 1, .start = 0x5000, .size = 0x1000, .path = "[heap]", .data = true);
	given_sample(.time = 2, .ip = 0x10, .addr = 0x5008, .weight = 19, .data_source = L1_HIT,
		     .physical_address = 0x77008);
	given_sample(.time = 3, .ip = 0x10, .addr = 0x5010, .data_source = L1_HIT,
		     .physical_address = 0x77008);
	given_sample(.time = 4, .ip = 0x10, .addr = 0x9000, .weight = 80, .data_source = L3_HIT);
	write_recording();
}

static const struct {
	const char *key, *rows;
} keys[] = {
	{ "mem", "80.00% L3 hit\n20.00% L1 hit\n" },
	{ "tlb", "80.00% L2 miss\n20.00% L1 or L2 hit\n" },
	{ "snoop,locked,blocked", "100.00% None No N/A\n" },
	{ "dso_daddr", "80.00% [unknown]\n20.00% [heap]\n" },
	{ "dcacheline", "80.00% [.] 0x0000000000009000\n20.00% [.] 0x0000000000005000\n" },
	{ "phys_daddr", "80.00% 0x0000000000000000\n20.00% 0x0000000000077008\n" },
};

TEST_EACH(an_access_weighs_its_cost_or_else_1, keys)
{
	given_accesses();
	assert_same_text(rows(format("--mem-mode -s %s", keys[_i].key)), keys[_i].rows);
}

TEST(the_keys_also_work_by_period_and_in_a_saved_profile)
{
	given_accesses();
	const char *expected = "66.67% L1 hit [heap]\n33.33% L3 hit [unknown]\n";
	assert_same_text(rows("-s mem,dso_daddr"), expected);
	fastreport_ok("merge", "perf.data", "--keep", "access,dso_daddr", "-o", "saved.pb.gz");
	assert_same_text(rows("-s mem,dso_daddr -i saved.pb.gz"), expected);
	assert_contains(fastreport("report", "--mem-mode", "-i", "saved.pb.gz").err,
			"needs the costs of accesses");
}

TEST(a_recording_without_accesses_is_told_how_to_get_them)
{
	given_sample(.ip = 0x10);
	write_recording();
	struct outcome outcome = fastreport("report", "--mem-mode");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "`perf record -d`");
}

TEST(script_prints_the_source_between_the_address_and_the_weight)
{
	given_accesses();
	assert_contains(
		fastreport_ok("script", "-F", "phys_addr,weight,data_src,addr"),
		"            5008     10268100142 |OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 "
		"hit|LCK No|BLK  N/A              19           77008\n");
}

TEST(a_data_mapping_goes_with_a_fork_and_ends_with_an_exec)
{
	given_event(.sample_type = ACCESS_SAMPLE_TYPE);
	given_mmap(.time = 1, .start = 0x5000, .size = 0x1000, .path = "/old.db", .data = true);
	given_fork(.time = 2, .pid = 200, .ppid = DEFAULT_PID, .ptid = DEFAULT_PID);
	given_mmap(.time = 3, .start = 0x5000, .size = 0x1000, .path = "/new.db", .data = true);
	given_sample(.time = 4, .ip = 0x10, .addr = 0x5000, .period = 5);
	given_sample(.time = 5, .ip = 0x10, .addr = 0x5000, .period = 3, .pid = 200);
	given_comm(.time = 6, .pid = 200, .name = "other", .exec = true);
	given_sample(.time = 7, .ip = 0x10, .addr = 0x5000, .period = 2, .pid = 200);
	write_recording();
	assert_same_text(rows("-s dso_daddr"), "50.00% new.db\n30.00% old.db\n20.00% [unknown]\n");
}

TEST(a_kernels_variable_is_named_but_not_what_only_follows_a_label)
{
	write_text("kallsyms", "ffffffff81000000 T _text\n"
			       "ffffffff81100000 D jiffies\n"
			       "ffffffff81100008 r constant\n"
			       "ffffffff81200000 D __stop_table\n"
			       "ffffffff81300000 B last\n");
	given_event(.sample_type = ACCESS_SAMPLE_TYPE);
	given_mmap(.kernel = true, .start = 0xffffffff81000000, .size = 0x400000,
		   .pgoff = 0xffffffff81000000, .path = "[kernel.kallsyms]_text");
	given_sample(.time = 1, .ip = 0x10, .addr = 0xffffffff81100004, .period = 5);
	given_sample(.time = 2, .ip = 0x10, .addr = 0xffffffff81100010, .period = 3);
	given_sample(.time = 3, .ip = 0x10, .addr = 0xffffffff81200010, .period = 2);
	write_recording();
	assert_same_text(rows("-s symbol_daddr --kallsyms kallsyms"),
			 "50.00% [k] jiffies+0x4\n30.00% [k] 0xffffffff81100010\n"
			 "20.00% [k] 0xffffffff81200010\n");
}

static const char *const linkings[] = { "-pie -fPIE", "-no-pie", "-static", "-fuse-ld=gold" };

TEST_EACH(page_faults_name_a_programs_variables, linkings)
{
	const char *program =
		compile(.text = "volatile char zeroed[1 << 20], filled[1 << 20] = { 1 };\n"
				"int main(void) { zeroed[0x80008] = filled[0x80010] = 2; }\n",
			.flags = linkings[_i]);
	perf_record(require_perf(0), "perf.data", "-e", "page-faults", "-c", "1", "-d", program);
	const char *shown = rows("--mem-mode -s symbol_daddr,dso_daddr,symbol_iaddr");
	assert_contains(shown, "[.] filled+0x80010 program [.] main+0x");
	assert_contains(shown, "[.] zeroed+0x80008 ");
}
