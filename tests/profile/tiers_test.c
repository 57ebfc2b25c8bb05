// A JIT's function is one row for all its tiers, and the key `tier` tells them apart.
#include "support/command.h"
#include "support/given.h"

static void record(void)
{
	write_text("root/tmp/perf-100.map", "1000 100 JS:~f a.js:1:2\n"
					    "2000 100 JS:*f a.js:1:2\n"
					    "3000 100 JS:*f a.js:1:2\n"
					    "4000 100 stub\n");
	given_mmap(.start = 0x1000, .size = 0x4000, .path = "//anon");
	given_sample(.ip = 0x1010, .period = 20);
	given_sample(.ip = 0x2010, .period = 30);
	given_sample(.ip = 0x3010, .period = 40);
	given_sample(.ip = 0x4010, .period = 10);
	write_recording();
	fastreport_ok("merge", "perf.data", "--symfs", "root", "-o", "saved.pb.gz");
}

static const char *const inputs[] = { "perf.data", "saved.pb.gz" };

static const char *rows(const char *input, const char *options)
{
	return squeeze(shell_ok("fastreport -q --no-children -g none --symfs root -i %s %s", input,
				options));
}

TEST_EACH(tiers_are_one_row_unless_the_key_asks_for_them, inputs)
{
	record();
	assert_same_text(rows(inputs[_i], "-s symbol"),
			 "90.00% [.] JS:f a.js:1:2\n10.00% [.] stub\n");
	assert_same_text(rows(inputs[_i], "-s tier,symbol"),
			 "70.00% optimized [.] JS:f a.js:1:2\n"
			 "20.00% interpreted [.] JS:f a.js:1:2\n"
			 "10.00% generated [.] stub\n");
}

TEST_EACH(a_filter_takes_the_name_with_or_without_its_tier, inputs)
{
	record();
	assert_same_text(rows(inputs[_i], "-s tier -S 'JS:f a.js:1:2'"),
			 "70.00% optimized\n20.00% interpreted\n");
	assert_same_text(rows(inputs[_i], "-s tier -S 'JS:~f a.js:1:2'"), "20.00% interpreted\n");
}
