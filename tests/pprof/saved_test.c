// Saved profiles: ours in our views, ours in pprof, others' in our views, and damaged ones.
#include "ingest/header/recording.h"
#include "support/sampled.h"
#include "support/toy.h"

static const char *const views[] = {
	"report -n --show-total-period",
	"report --no-children --no-inline -s pid,srcline -g callee,address",
	"report -v -g none --show-cpu-utilization --group",
	"report --max-stack 2",
	"report --hide '^main$' --focus . --percentage relative --dsos program,lib.so",
	"export --format folded",
	"export --format json",
	"flamegraph --format svg -o -",
};

static void assert_same_views(void)
{
	const char *expected[G_N_ELEMENTS(views)];
	for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
		expected[i] = shell_ok("fastreport %s", views[i]);
	fastreport_ok("export", "--format", "pprof", "-o", "saved.pb.gz");
	run_ok("rm", "-f", "perf.data", "program");
	for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
		assert_same_text(shell_ok("fastreport %s -i saved.pb.gz", views[i]), expected[i]);
}

TEST(a_saved_profile_prints_what_an_unwound_recording_gave)
{
	record_with_sampler(.argv = STRINGS(compile(.source = "inlined_loop.c")),
			    .stack_size = 256);
	assert_contains(fastreport_ok("report"), "(inlined)");
	assert_same_views();
}

static void given_group(const char *name, uint32_t leader, uint32_t members)
{
	given_feature(FEATURE_GROUP_DESC, &(uint32_t){ 1 }, sizeof(uint32_t));
	given_string_feature(FEATURE_GROUP_DESC, name);
	given_feature(FEATURE_GROUP_DESC, (uint32_t[]){ leader, members }, 2 * sizeof(uint32_t));
}

static void record_oddities(void)
{
	const uint64_t kernel = 0xffffffff81000000;
	given_event(.name = "zeta");
	given_event(.name = "alpha", .sample_type = FLAT_SAMPLE_TYPE);
	given_event(.name = "zeta");
	given_event(.name = "idle");
	given_group("pair", 0, 2);
	given_comm(.time = 1, .name = "[a;b] </script>&\"\xff");
	given_mmap(.time = 2, .start = 0x1000, .size = 0x1000, .path = "/lib.so",
		   .build_id = "abcd");
	given_mmap(.time = 2, .start = kernel, .size = 0x1000, .path = "[kernel.kallsyms]_text",
		   .kernel = true, .pgoff = kernel);
	given_ksymbol(.time = 3, .start = kernel + 8, .size = 8, .name = "trampoline");
	given_lost_samples(.time = 3, .count = 7);
	given_sample(.time = 4, .ip = 0x1010, .period = 5, .tid = 101);
	given_sample(.time = 5, .ip = 0x1020, .event = 1, .period = (uint64_t)1 << 63);
	given_sample(.time = 6, .ip = 0x1030, .chain = WORDS(PERF_CONTEXT_USER, 0x1034, 0x1200));
	given_sample(.time = 7, .ip = 0x9999, .event = 2, .pid = IDLE_PID);
	given_sample(.time = 8, .kernel = true, .ip = kernel + 8,
		     .chain = WORDS(PERF_CONTEXT_KERNEL, kernel + 8, PERF_CONTEXT_USER, 0x1010,
				    0x1200));
	write_recording();
}

TEST(a_saved_profile_keeps_groups_losses_modes_and_unnamed_addresses)
{
	record_oddities();
	assert_matches(fastreport_ok("report"), "(?s)Lost Samples: 7.*pair \\{ zeta, alpha");
	assert_same_views();
}

TEST(a_saved_profile_is_known_by_its_content)
{
	record_oddities();
	const char *expected = fastreport_ok("report");
	shell_ok("fastreport merge perf.data -o saved; zcat <saved >plain; gzip -k perf.data");
	for (const char *const *input =
		     STRINGS("plain", "- <saved", "<(cat saved)", "- < <(cat plain)",
			     "perf.data.gz", "- < <(cat perf.data.gz)");
	     *input; input++)
		assert_same_text(shell_ok("fastreport report -i %s", *input), expected);
}

static const char *const lacks[][2] = {
	{ "report -s cpu", "CPU numbers" },
	{ "report -s time", "times of samples" },
	{ "report --time 1,2", "times of samples" },
	{ "report -b", "branches" },
	{ "report --off-cpu", "context switches" },
	{ "export --format firefox", "times of samples" },
	{ "script", "is a saved profile" },
};

TEST_EACH(a_view_says_what_a_saved_profile_lacks, lacks)
{
	struct outcome outcome = shell("fastreport %s -i %s", lacks[_i][0],
				       source_path("tests/fixtures/version1.pb.gz"));
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, lacks[_i][1]);
}

TEST(version_1_opens_for_good)
{
	const char *path = source_path("tests/fixtures/version1.pb.gz");
	const char *report =
		shell_ok("fastreport report -i %s --group --no-children -g none "
			 "-F sample,period,host,file,pid,dso,sym,srcline | grep -v '^#'",
			 path);
	assert_same_text(format("%s%s", squeeze(report),
				fastreport_ok("export", "--format=folded", "-i", path)),
			 read_file(source_path("tests/fixtures/version1.txt"), NULL));
}

// Of a profile with the strings "" and "x" and one type of sample.
#define START "\x32\x00\x32\x01x\x0a\x04\x08\x01\x10\x01"
#define DAMAGE(bytes, message)                                                                     \
	{                                                                                          \
		bytes, sizeof(bytes) - 1, message                                                  \
	}

static const struct {
	const char *bytes;
	size_t size;
	const char *message;
} damages[] = {
	DAMAGE(START "\xc0\x3e\x02", "version 2, and this fastreport reads up to version 1"),
	DAMAGE(START "\x12\x04\x08\x07\x10\x01", "a location is missing"),
	DAMAGE(START "\x80\x3f\x02\x12\x02\x10\x01", "it is cut short"),
	DAMAGE(START "\x12\x00", "wrong number of values"),
	DAMAGE(START "\x12\x06\x10\x01\x1a\x02\x08\x09", "a string is missing"),
	DAMAGE(START "\x22\x04\x08\x01\x10\x05", "a mapping is missing"),
	DAMAGE(START "\x22\x06\x08\x01\x22\x02\x08\x03", "a function is missing"),
	DAMAGE(START "\x22\x02\x08\x01\x22\x02\x08\x01", "repeats"),
	DAMAGE(START "\x12\x0b\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "negative values"),
	DAMAGE(START "\x12\xff\xff\xff\xff\x7f", "makes no sense from byte 11"),
	DAMAGE(START "\x1a\x00", "a mapping's id is 0 or repeats"),
	DAMAGE(START "\x2a\x02\x08\x01\x2a\x02\x08\x01", "a function's id is 0 or repeats"),
	DAMAGE(START "\x0a\x02\x08\x09", "a string is missing"),
	DAMAGE(START "\x12\x01\xff", "a sample makes no sense"),
	DAMAGE(START "\x48\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "no sense from byte 11"),
	DAMAGE(START "\xc0\x3e\x01\xfa\x3e\x02\x10\x05", "a shard is not one of its set"),
	DAMAGE("\x32\x00", "no type of sample"),
	DAMAGE("\x0a\x00", "nor a whole pprof profile"),
	DAMAGE("\n\nsome text", "neither a recording nor"),
};

TEST_EACH(a_damaged_profile_is_refused, damages)
{
	write_file("bad.pb", damages[_i].bytes, damages[_i].size);
	struct outcome outcome = fastreport("report", "-i", "bad.pb");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "cannot read bad.pb");
	assert_contains(outcome.err, damages[_i].message);
}

TEST(options_that_a_saved_profile_cannot_heed_get_a_warning)
{
	const char *saved = source_path("tests/fixtures/version1.pb.gz");
	assert_contains(fastreport("-i", saved, "--no-demangle").err, "demangled on saving");
	assert_contains(fastreport("-i", saved, "--header").err, "lacks the header");
	assert_contains(fastreport("-i", saved, "--event", "absent").err, "names no event of");
}

TEST(foreign_times_in_different_units_add_up)
{
	for (const char *const *unit = STRINGS("micro", "milli"); *unit; unit++)
		shell_ok("printf '\\x32\\x00\\x32\\x01x\\x32\\x0c%sseconds"
			 "\\x0a\\x04\\x08\\x01\\x10\\x02\\x12\\x02\\x10\\x07' >%s",
			 *unit, *unit);
	assert_contains(fastreport_ok("report", "-i", "micro", "-i", "milli"),
			"(approx.): 7007000\n");
}

TEST(a_gzip_bomb_is_refused_before_it_is_unpacked)
{
	shell_ok("head -c 4M /dev/zero | tr '\\0' 2 | gzip >one; for i in {1..2000}; do echo one; "
		 "done | xargs cat >bomb");
	assert_contains(fastreport("report", "-i", "bomb").err, "300 times its size");
}

static const char *pprof(const char *arguments)
{
	require_tool("go");
	return squeeze(shell_ok("go tool pprof -symbolize=none %s", arguments));
}

PLAIN_TEST(pprof_shows_our_totals_and_we_read_what_it_writes)
{
	given_event(.name = "cpu-clock");
	given_event(.name = "faults", .attr = { .type = PERF_TYPE_SOFTWARE, .config = 2 });
	given_toy_file("app", "main", "f::<[u8]>", "print");
	given_toy_thread(101, "[a;b] </script>&\"");
	given_toy_samples(.count = 3, .period = 100, .stack = "main;f::<[u8]>", .tid = 101);
	given_toy_samples(.count = 2, .period = 50, .stack = "main;print");
	given_toy_samples(.count = 4, .period = 7, .stack = "main", .event = 1);
	write_recording();
	fastreport_ok("export", "--format", "pprof", "-o", "ours");

	const char *top = pprof("-top -unit=ns ours");
	assert_contains(top, "100% of 400ns total");
	assert_contains(top, "300ns 75.00% 75.00% 300ns 75.00% f::<[u8]>");
	assert_contains(top, "400ns 100% main");
	assert_contains(pprof("-top -sample_index=faults ours"), "of 28 total");
	assert_contains(pprof("-top -sample_index=samples ours"), "of 5 total");
	assert_contains(pprof("-tags ours"), "[a;b] </script>&\"");

	pprof("-proto -output=theirs ours");
	assert_same_text(fastreport_ok("report", "-n", "-i", "theirs"),
			 shell_ok("fastreport report -n | sed \"s/'cpu-clock'/'cpu'/\""));
}

PLAIN_TEST(pprof_sees_inlined_frames_lines_and_build_ids)
{
	const char *program = compile(.source = "inlined_loop.c");
	record_with_sampler(.argv = STRINGS(program));
	fastreport_ok("export", "--format", "pprof", "-o", "ours");
	assert_matches(pprof("-top -lines ours"), ":[0-9]+ \\(inline\\)$");
	assert_contains(pprof("-raw ours"), format("%s %s", program, build_id_of(program)));
}

static const char *first_group(const char *text, const char *pattern)
{
	g_auto(GStrv) pieces = g_regex_split_simple(pattern, text, 0, 0);
	ck_assert_msg(pieces[0] && pieces[1], "no %s in %s", pattern, text);
	return format("%s", pieces[1]);
}

PLAIN_TEST(the_go_runtimes_profiles_open_with_pprofs_totals)
{
	run_ok(require_tool("go"), "run", source_path("tests/programs/profiled.go"));
	const char *cpu = fastreport_ok("report", "-i", "cpu.pb.gz");
	assert_matches(cpu, "profiled +profiled +\\[\\.\\] main\\.spin$");
	assert_contains(cpu, format("(approx.): %s\n", first_group(pprof("-top -unit=ns cpu.pb.gz"),
								   "of ([0-9]+)ns total")));
	const char *heap = fastreport_ok("report", "-i", "heap.pb.gz", "--event", "inuse_space");
	assert_contains(heap, "main.hoard");
	assert_contains(
		heap, format("(approx.): %s\n",
			     first_group(pprof("-top -unit=b heap.pb.gz"), "of ([0-9]+)B total")));
	fastreport_ok("flamegraph", "-i", "cpu.pb.gz", "-o", "page.html");
	fastreport_ok("merge", "cpu.pb.gz", "-o", "cpu.pb.gz");
	fastreport_ok("merge", "cpu.pb.gz", "-o", "ours");
	assert_same_text(fastreport_ok("report", "-i", "ours"), cpu);
}
