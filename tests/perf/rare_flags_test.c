// Flags of perf that few runs ask for.
#include "support/command.h"
#include "support/given.h"
#include "symcache/elf/build_ids.h"

static void write_periods(const char *path, uint64_t own, uint64_t other)
{
	given_mmap(.start = 0x1000, .size = 0x1000, .path = "/a.so");
	given_sample(.time = 1, .ip = 0x1000, .period = own);
	given_sample(.time = 2, .ip = 0x5000, .period = other);
	write_recording(.path = path);
	forget_recording();
}

static const struct {
	const char *measure, *row;
} formulas[] = {
	{ "delta", "25.00%,+35.00%,(30 * 100 / 50) - (10 * 100 / 40),a.so," },
	{ "ratio", "25.00%,3.000000,30 / 10,a.so," },
	{ "wdiff:5,2", "25.00%,10,(30 * 2) - (10 * 5),a.so," },
};

TEST_EACH(a_formula_gives_the_value_before_it, formulas)
{
	write_periods("old", 10, 30);
	write_periods("new", 30, 20);
	assert_contains(
		shell_ok("fastreport diff -F -t, -s dso -c %s old new", formulas[_i].measure),
		formulas[_i].row);
}

TEST(the_vdso_is_listed_without_an_inode)
{
	given_mmap(.start = 0x1000, .size = 0x1000, .path = "[vdso]");
	write_recording();
	assert_contains(fastreport_ok("report", "--mmaps"), " 00000000  [vdso]\n");
}

TEST(the_running_kernel_heads_its_maps)
{
	struct build_id id = build_id_of_running_kernel();
	assert_matches(fastreport_ok("buildid-list", "-m"),
		       format("\\A%s +[0-9a-f]+ +[0-9a-f]+ \\[kernel.kallsyms\\]$",
			      build_id_format(&id, (char[BUILD_ID_TEXT_SIZE]){ 0 })));
}

static void given_reading(uint64_t time, int event, uint32_t tid, uint64_t value)
{
	const uint64_t body[] = { DEFAULT_PID | (uint64_t)tid << 32, value };
	given_record(.time = time, .event = event, .type = PERF_RECORD_READ, .body = body,
		     .size = sizeof(body));
}

TEST(a_threads_counts_on_all_cpus_are_added_up)
{
	given_event(.name = "first");
	given_event(.name = "second");
	given_sample(.time = 1, .ip = 1);
	given_reading(2, 0, 102, 5);
	given_reading(3, 0, 102, 1000000);
	given_reading(4, 1, 101, 7);
	write_recording();
	ck_assert(g_str_has_suffix(fastreport_ok("report", "-T"), "# PID  TID    first  second\n"
								  "  100  102  1000005       0\n"
								  "  100  101        0       7\n"));
	assert_contains(squeeze(fastreport_ok("report", "-T", "--pretty=raw")),
			"100 101 second 1 7");
}
