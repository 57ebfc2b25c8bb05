// The looks at a recording itself: its header, its record counts, the raw dump, and its build ids.
#include "support/command.h"
#include "support/given_tracepoints.h"

#define ID_A "aa00000000000000000000000000000000000001"
#define ID_B "bb00000000000000000000000000000000000002"

enum {
	CMDLINE = 11,
	CPU_TOPOLOGY = 13
};

static void given_two_events(void)
{
	given_event(.name = "first");
	given_event(.name = "second");
	given_string_feature(GIVEN_HOSTNAME, "far\033away");
	given_comm(.time = 1, .name = "app");
	given_sample(.time = 2, .cpu = 3, .chain = WORDS(PERF_CONTEXT_USER, 0x1010, 0x2020));
	given_sample(.time = 3, .ip = 0x1010);
	given_sample(.time = 4, .ip = 0x1010, .event = 1);
	given_lost_samples(.time = 5, .event = 1, .count = 9);
}

TEST_LOOP(the_header_comes_before_the_report_or_alone, 2)
{
	given_two_events();
	write_recording(.pipe = _i);
	const char *header = shell_ok("cat perf.data | fastreport report -i - --header-only");
	assert_contains(header, "# hostname : far\\x1baway\n");
	assert_matches(header,
		       "^# event : name = second, , id = \\{ 1001 \\}, type = 1 .*CALLCHAIN");
	assert_lacks(header, "Overhead");
	const char *report = shell_ok("cat perf.data | fastreport report -i - --header");
	assert_matches(header, "^# captured on    : \\w+ \\w+ +\\d+ [\\d:]+ \\d{4}$");
	assert_contains(report, strstr(header, "# header version"));
	assert_contains(report, "Self");
}

TEST(a_section_that_lies_about_its_size_is_called_damaged)
{
	const uint32_t count = UINT32_MAX;
	given_two_events();
	given_feature(CMDLINE, &count, sizeof(count));
	given_feature(CPU_TOPOLOGY, &count, sizeof(count));
	write_recording();
	const char *header = fastreport_ok("report", "--header-only", "-I");
	assert_contains(header, "# CMDLINE is damaged\n");
	assert_contains(header, "# CPU_TOPOLOGY is damaged\n");
	assert_contains(fastreport("inject", "-o", "out").err, "section 11 is damaged");
	assert_lacks(fastreport_ok("report", "-i", "out", "--header-only", "-I"), "damaged");
}

TEST(the_dump_decodes_branches_registers_and_the_stack_copy)
{
	given_event(.sample_type =
			    DWARF_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT);
	given_sample(.time = 1, .ip = 0x1010, .sp = 0x7000, .stack = WORDS(1, 2), .weight = 33,
		     .branches = WORDS(1, 0xa0, 0xb0, 2));
	write_recording();
	const char *dump = fastreport_ok("report", "-D");
	assert_contains(dump, "00000000000000a0 -> 00000000000000b0 flags 0x2\n");
	assert_matches(dump, "^\\.{4} SP +0x0+7000$");
	assert_contains(dump, "... ustack: size 16,");
	assert_contains(dump, "... weight: 33\n");
}

TEST(stats_count_records_by_type_and_samples_by_event)
{
	given_two_events();
	write_recording();
	assert_same_text(squeeze(fastreport_ok("report", "--stats")),
			 squeeze("Aggregated stats:\nTOTAL events: 5\nCOMM events: 1 (20.0%)\n"
				 "SAMPLE events: 3 (60.0%)\nLOST_SAMPLES events: 1 (20.0%)\n"
				 "first stats:\nSAMPLE events: 2\n"
				 "second stats:\nSAMPLE events: 1\nLOST_SAMPLES events: 9\n"));
}

TEST(the_dump_shows_bytes_and_fields)
{
	given_two_events();
	given_record(.type = 200, .body = "\033[2J abc", .size = 8);
	write_recording();
	const char *dump = fastreport_ok("report", "-D");
	assert_matches(
		dump,
		"^3 2 0x\\w+ \\[0x\\w+\\]: PERF_RECORD_SAMPLE\\(IP, 0x2\\): 100/100: 0x1010 ");
	assert_contains(dump, "nr:3\n.....  0: fffffffffffffe00\n.....  1: 0000000000001010\n");
	assert_contains(dump, " ... thread: app:100\n");
	assert_contains(
		dump,
		".  0000:  c8 00 00 00 00 00 10 00 1b 5b 32 4a 20 61 62 63  .........[2J abc\n");
}

TEST(build_ids_are_listed_as_recorded_or_as_hit)
{
	given_build_id("/b.so", ID_B);
	given_build_id("/a.so", ID_A);
	given_mmap(.start = 0x1000, .size = 0x1000, .path = "/a.so");
	given_mmap(.start = 0x2000, .size = 0x1000, .path = "/b.so");
	given_mmap(.start = 0x3000, .size = 0x1000, .path = "/bin/sh");
	given_sample(.time = 1, .chain = WORDS(PERF_CONTEXT_USER, 0x3010, 0x1010));
	write_recording();
	ck_assert_str_eq(fastreport_ok("buildid-list"), ID_B " /b.so\n" ID_A " /a.so\n");
	ck_assert_str_eq(fastreport_ok("buildid-list", "-H"),
			 format(ID_A " /a.so\n%40s /bin/sh\n", ""));
}

static const char *lines_of(const char *program, const char *arguments, const char *pattern)
{
	return squeeze(shell_ok("%s %s | grep -E '%s' | sort", program, arguments, pattern));
}

TEST_LOOP(all_of_them_agree_with_perf, UNLESS_SANITIZED(perf_count()))
{
	static const struct {
		const char *arguments, *pattern;
	} cases[] = {
		{ "report --header-only -I",
		  "^# (capt|data|feat|host|os |perf|arch|nrc|cpu[di]|total|cmd|sib|CPU [0-9]|node| "
		  "L[0-9]|time|sample|clock|ref)" },
		{ "script --header-only", "^# (captured|hostname|group)" },
		{ "report --stats", "(TOTAL|MMAP2|COMM|SAMPLE|FINISHED_ROUND) events" },
		{ "report -D", "PERF_RECORD_(SAMPLE|COMM|MMAP2|EXIT)|^[.]  00[0-9]0:" },
		{ "evlist -F", "^[^#]" },
		{ "evlist -g", "." },
		{ "buildid-list -H", "program" },
		{ "buildid-list -i program", "." },
		{ "buildid-list -k", "." },
	};
	const char *perf = require_perf(_i);
	compile(.source = "callback.c");
	perf_record(perf, "perf.data", "-e", "{cpu-clock:u,task-clock:u}", "-k", "mono",
		    "./program", "20");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_same_text(lines_of("fastreport", cases[i].arguments, cases[i].pattern),
				 lines_of(perf, cases[i].arguments, cases[i].pattern));
}

TEST(the_header_also_comes_before_other_looks_at_the_recording)
{
	given_two_events();
	write_recording();
	const char *header = fastreport_ok("report", "--header-only");
	for (const char *const *look = STRINGS("--stats", "--tasks", "-D"); *look; look++)
		assert_same_text(fastreport_ok("report", "--header", *look),
				 format("%s%s", header, fastreport_ok("report", *look)));
}

static void given_family(void)
{
	given_comm(.time = 1, .name = "sh");
	given_mmap(.time = 2, .start = 0x1000, .size = 0x3000, .path = "/sh", .inode = 7);
	given_fork(.time = 5, .pid = 90, .ppid = 100, .ptid = 100);
	given_fork(.time = 3, .pid = 200, .ppid = 100, .ptid = 100);
	given_comm(.time = 6, .pid = 200, .name = "c\033c", .exec = true);
	given_mmap(.time = 7, .pid = 200, .start = 0x8000, .size = 0x1000, .path = "/cc",
		   .build_id = ID_A);
	given_fork(.time = 8, .pid = 200, .tid = 201, .ppid = 200, .ptid = 200);
	given_mmap(.time = 9, .start = 0x2000, .size = 0x1000, .path = "/over", .inode = 8);
	given_exit(.time = 10, .pid = 90);
	given_fork(.time = 11, .pid = 90, .ppid = 200, .ptid = 201);
	write_recording();
}

TEST(tasks_stand_below_their_parents_in_each_life_of_their_ids)
{
	given_family();
	assert_same_text(fastreport_ok("report", "--tasks"),
			 "#      pid      tid     ppid  comm\n"
			 "         0        0       -1 |swapper\n"
			 "       100      100       -1 | sh\n"
			 "        90       90      100 |  sh\n"
			 "       200      200      100 |  c\\x1bc\n"
			 "       200      201      200 |   c\\x1bc\n"
			 "        90       90      201 |    c\\x1bc\n");
}

TEST(mappings_are_inherited_overlaid_and_ended_by_an_exec)
{
	given_family();
	assert_contains(squeeze(fastreport_ok("report", "--mmaps")),
			"| sh\n1000-2000 r-xp 00000000 7 /sh\n2000-3000 r-xp 00000000 8 /over\n"
			"3000-4000 r-xp 00002000 7 /sh\n"
			"90 90 100 | sh\n1000-4000 r-xp 00000000 7 /sh\n"
			"200 200 100 | c\\x1bc\n8000-9000 r-xp 00000000 " ID_A " /cc\n"
			"200 201 200 | c\\x1bc\n8000-9000 ");
}

TEST(events_are_listed_with_what_was_asked_for)
{
	given_event(.name = "clock\033", .attr = { .freq = 1, .sample_freq = 99 });
	given_tracepoint(.name = "a:b", .fields = FIELD("int x", 8, 4, 1) FIELD("int y", 12, 4, 1));
	write_recording();
	assert_matches(fastreport_ok("evlist"), "\\Aclock\\\\x1b\na:b\n# Tip: .*\n\\z");
	assert_same_text(fastreport_ok("evlist", "-F", "--trace-fields"),
			 "clock\\x1b: sample_freq=99, (not a tracepoint)\n"
			 "a:b: sample_period=1, trace_fields: x,y\n");
	assert_matches(
		fastreport_ok("evlist", "-v"),
		"^a:b: type: 2 \\(PERF_TYPE_TRACEPOINT\\), size: \\d+, config: 0x12d \\(a:b\\), ");
	ck_assert_int_eq(fastreport("evlist", "-g", "-v").status, 2);
}
