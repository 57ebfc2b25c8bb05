// A sample is read only if we know its whole layout. Any other is counted.
#include "support/command.h"
#include "support/given.h"

#define GROUP_DESC 17
#define BRANCH_COUNTERS (1 << 19)
#define LATER_BIT (UINT64_C(1) << 40)
#define SHORT_TYPE (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TIME)

// A sample of the first event, at the address 0x10: SHORT_TYPE, and then `rest`.
static void given_sample_with(struct words rest)
{
	uint64_t body[16] = { given_event_id(0), 0x10, 1 };
	memcpy(body + 3, rest.items, rest.count * sizeof(uint64_t));
	given_record(.type = PERF_RECORD_SAMPLE, .misc = PERF_RECORD_MISC_USER, .body = body,
		     .size = (3 + rest.count) * sizeof(uint64_t));
}

static const struct {
	struct perf_event_attr attr;
	uint64_t rest[8];
	size_t count;
} later_layouts[] = {
	// A new field, which may come before the weight.
	{ { .sample_type = PERF_SAMPLE_WEIGHT | LATER_BIT }, { 5, 777 }, 2 },
	// A new word in a read, which passes for the length of the chain and makes all fit.
	{ { .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN, .read_format = LATER_BIT },
	  { 9, 2, 1, 0x10 },
	  4 },
	// A new word after each branch.
	{ { .sample_type = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT,
	    .branch_sample_type = LATER_BIT },
	  { 1, 0x20, 0x30, 0, 5, 777 },
	  6 },
	// Vector registers, whose sizes pass for a stack copy that fits, or for one that does not.
	{ { .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER, .sample_regs_user = 1 },
	  { 6, 0x99, 8, 0, 0 },
	  5 },
	{ { .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER, .sample_regs_user = 1 },
	  { 6, 0x99, 0x20010, 0 },
	  4 },
	{ { .sample_type = PERF_SAMPLE_REGS_INTR, .sample_regs_intr = 1 }, { 6, 0x99 }, 2 },
	// Nothing that we know of the attr says why there is more.
	{ { .sample_type = PERF_SAMPLE_WEIGHT }, { 5, 777 }, 2 },
};

TEST_EACH(a_sample_of_an_unknown_layout_is_counted_and_not_read, later_layouts)
{
	struct perf_event_attr attr = later_layouts[_i].attr;
	given_event(.name = "later", .sample_type = SHORT_TYPE | attr.sample_type, .attr = attr);
	given_event(.name = "plain", .sample_type = SHORT_TYPE);
	for (int i = 0; i < 2; i++)
		given_sample_with(
			(struct words){ later_layouts[_i].rest, later_layouts[_i].count });
	given_sample(.event = 1, .time = 2, .ip = 0x20);
	write_recording();
	struct outcome outcome = fastreport("script", "-F", "event,ip");
	ck_assert_str_eq(squeeze(outcome.out), "plain: 20\n");
	assert_matches(outcome.err, "layout is unknown.*: 2$");
	ck_assert_int_eq(fastreport("report", "--strict").status, 1);
	assert_matches(shell("fastreport inject | fastreport -i -").err, "layout is unknown.*: 2$");
}

TEST(a_new_kind_of_branch_that_keeps_the_layout_is_read)
{
	given_event(.sample_type = SHORT_TYPE | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT,
		    .attr.branch_sample_type = LATER_BIT);
	given_sample_with(WORDS(1, 0x20, 0x30, 0, 777));
	write_recording();
	ck_assert_str_eq(squeeze(fastreport_ok("script", "-F", "weight")), "777\n");
}

TEST(branch_counters_are_in_the_samples_of_a_whole_group)
{
	for (int event = 0; event < 3; event++)
		given_event(.sample_type =
				    SHORT_TYPE | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT,
			    .attr.branch_sample_type = event == 1 ? BRANCH_COUNTERS : 0);
	given_feature(GROUP_DESC, (uint32_t[]){ 1 }, 4);
	given_string_feature(GROUP_DESC, "{anon_group}");
	given_feature(GROUP_DESC, (uint32_t[]){ 0, 2 }, 8);
	given_sample(.time = 1, .branches = WORDS(1, 0x20, 0x30, 0, 5), .weight = 100);
	given_sample(.time = 2, .event = 1, .branches = WORDS(1, 0x20, 0x30, 0, 5), .weight = 101);
	given_sample(.time = 3, .event = 2, .branches = WORDS(1, 0x20, 0x30, 0), .weight = 102);
	write_recording();
	ck_assert_str_eq(squeeze(fastreport_ok("script", "-F", "weight")), "100\n101\n102\n");
	ck_assert_str_eq(squeeze(shell_ok("fastreport inject | fastreport script -i - -F weight")),
			 "100\n101\n102\n");
}
