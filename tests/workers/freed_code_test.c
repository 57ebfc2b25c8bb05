// A JVM's perf map lists the code of one moment, and names no other after it.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/command.h"
#include "support/given.h"
#include "support/names.h"

#define SECOND UINT64_C(1000000000)
#define FEATURE_CLOCK_DATA 29
#define CLOCK_ZERO 1000000000 // In seconds, by the wall clock.
#define LIBRARY 0x100000
#define KEEP_CODE "-XX:-MethodFlushing -XX:-ClassUnloading"

// A story has one sample a second, but a ',' puts the next a millisecond after the last. The map is
// written at the '|'.
static const struct actor {
	char letter;
	uint64_t address;
	const char *symbol, *thread;
} actors[] = {
	{ 'i', .address = 0x1080 },
	{ 'f', .address = 0x2080 },
	{ 'g', .address = 0x3080 },
	{ 'x', .address = 0x2800 }, // Between the entries.
	{ 'n', .address = 0x4000 }, // After the last.
	{ 'G', .symbol = "_ZN15G1FullCollector7collectEv", "VM Thread" },
	{ 'M', .symbol = "_ZN25G1CMConcurrentMarkingTask4workEj", "G1 Conc#0" },
	{ 'S', .symbol = "_ZN14NMethodSweeper5sweepEv", "Sweeper thread" },
	{ 'Y', .symbol = "_ZN16G1YoungCollector7collectEv", "GC Thread#0" },
};

#define TIMER(frequency, ...)                                                                      \
	{                                                                                          \
		.type = PERF_TYPE_SOFTWARE, .freq = true, .sample_freq = frequency,                \
		.inherit = true, __VA_ARGS__                                                       \
	}

struct jvm {
	int32_t pid; // Default: that of given.h.
	bool is_stripped, lacks_callers, lacks_vm_thread;
	struct perf_event_attr attr; // Default: 999 Hz of time, on all threads.
	const char *library;	     // Default: libjvm.so.
};

static void given_actor(char letter, uint64_t time, const char *library, int32_t pid)
{
	const struct actor *actor = actors;
	while (actor->letter != letter)
		actor++;
	if (actor->symbol) {
		given_comm(.pid = pid, .tid = 101, .time = time - 1, .name = actor->thread);
		uint64_t address = LIBRARY + offset_of_symbol(library, actor->symbol);
		given_sample(.pid = pid, .tid = 101, .time = time,
			     .chain = WORDS(PERF_CONTEXT_USER, address));
	} else {
		given_sample(.pid = pid, .time = time,
			     .chain = WORDS(PERF_CONTEXT_USER, actor->address, 0x1090));
	}
}

static const char *write_map(const char *path, time_t dumped)
{
	const char *map =
		write_text(path, "1000 100 Interpreter\n2000 100 int A.f()\n3000 100 int A.g()\n");
	struct timespec time = { CLOCK_ZERO + dumped, 0 };
	ck_assert_int_eq(utimensat(AT_FDCWD, map, (struct timespec[]){ time, time }, 0), 0);
	return map;
}

static void record(const char *story, struct jvm jvm)
{
	const char *library = compile(.source = "jvm.c", .output = jvm.library ?: "libjvm.so",
				      .flags = "-shared -nostdlib");
	struct perf_event_attr attr =
		jvm.attr.sample_freq ? jvm.attr : (struct perf_event_attr)TIMER(999);
	attr.use_clockid = true;
	attr.clockid = CLOCK_MONOTONIC;
	given_event(.attr = attr, .sample_type = CHAIN_SAMPLE_TYPE &
						 ~(jvm.lacks_callers ? PERF_SAMPLE_CALLCHAIN : 0));
	given_feature(FEATURE_CLOCK_DATA, (uint64_t[]){ 1, (CLOCK_ZERO + 1) * SECOND, SECOND }, 24);
	given_comm(.pid = jvm.pid, .time = 1, .name = "java", .exec = true);
	if (!jvm.lacks_vm_thread)
		given_comm(.pid = jvm.pid, .tid = 103, .time = 1, .name = "VM Thread");
	given_mmap(.pid = jvm.pid, .time = 2, .start = LIBRARY, .size = 0x10000, .path = library,
		   .build_id = build_id_of(library));
	given_mmap(.pid = jvm.pid, .time = 3, .start = 0x1000, .size = 0x4000, .path = "//anon");
	uint64_t time = 0;
	for (size_t i = 0; story[i]; i++) {
		if (story[i] == ',')
			continue;
		time = i && story[i - 1] == ',' ? time + SECOND / 1000 : (i + 1) * SECOND;
		if (story[i] != '|')
			given_actor(story[i], time, library, jvm.pid);
		// The kernel reports all of a region each time that it grows.
		given_mmap(.pid = jvm.pid, .time = time + 1, .start = 0x1000, .size = 0x4000 + i,
			   .path = "//anon");
	}
	write_map("tmp/perf-100.map", 1 + (time_t)strcspn(story, "|"));
	if (jvm.is_stripped)
		run_ok("strip", library);
}

// A letter for each sample of the Java thread: its function's, in capitals if that is unverified,
// '?' if that is ambiguous, or '-' if it has no name.
static const char *names_shown(const char *jobs)
{
	write_recording();
	return shell_ok("fastreport script --symfs . --tid 100 -G -F ip,sym --jobs %s | sed "
			"'s/.*Interp.*/i/; s/.*A.\\(.\\)() .unverified./\\u\\1/; "
			"s/.*A.\\(.\\)()/\\1/; s/.*ambiguous.*/?/; s/.*unknown.*/-/' | tr -d '\\n'",
			jobs);
}

static const struct {
	const char *story, *shown;
	struct jvm jvm;
} stories[] = {
	{ "ifYgf|", .shown = "ifgf" }, // Nothing was freed.
	{ "fg|nf", .shown = "fg-f" },  // New code after the dump takes no freeing.
	{ "ifGf|", .shown = "i?f" },   // Another method may have had the very address,
	{ "fG,f|", .shown = "?f" },    // however soon it runs.
	{ "fgSfg|", .shown = "??fg" },
	{ "fgM,f,Mfg|", .shown = "f?ffg" }, // What runs during a marking is kept.
	{ "fMfMf|", .shown = "??f" },	    // Not so between two markings,
	{ "fG,f,Gf|", .shown = "??f" },	    // or two collections.
	{ "fxGf|", .shown = "?-f" },
	{ "fxf|", .shown = "?-?" }, // It was freed, and nothing tells when.
	{ "fGxf|", .shown = "?-?" },
	{ "f|fgGfg", .shown = "ffg??" }, // After the dump, the same holds in reverse.
	{ "f|fgM,f,Mfg", .shown = "ffgff?" },
	{ "f|fGxg", .shown = "ff-?" },
	{ "f|fxg", .shown = "f?-?" },
	{ "fYf|", "?f", { .is_stripped = true } },
	{ "fYf|", "?f", { .lacks_callers = true } },
	{ "fGfg|", "?FG", { .attr = TIMER(99) } }, // Other collections may have been missed.
	{ "f|fGf", "FF?", { .attr = TIMER(99) } },
	{ "fYf|", "ff", { .attr = TIMER(99) } },  // --symfs vouches for the map.
	{ "fxf|", "f-f", { .library = "node" } }, // Other runtimes list all their code.
};

TEST_EACH(a_method_has_its_name_only_while_no_other_can_have_had_its_place, stories)
{
	record(stories[_i].story, stories[_i].jvm);
	ck_assert_str_eq(names_shown(_i % 2 ? "1" : "3"), stories[_i].shown);
	struct outcome report = fastreport("report", "--symfs", ".");
	ck_assert_int_eq(!strstr(report.out, "[ambiguous]"), !strchr(stories[_i].shown, '?'));
	ck_assert_int_eq(!strstr(report.err, "may have freed code"),
			 !strchr(stories[_i].shown, '?'));
}

#define HASH "int java.lang.String.hashCode()"

// The chains start in the method, which is sampled before a collection and after it.
static const struct {
	const char *method;
	uint64_t before[2], after[2];
	bool is_named;
} recurrences[] = {
	{ HASH, { 0x2080, 0x3080 }, { 0x2080, 0x3080 }, .is_named = true },
	{ HASH, { 0x2080, 0x3080 }, .after = { 0x2084, 0x3080 } },
	{ HASH, { 0x2080, 0x3080 }, .after = { 0x2080, 0x3084 } },
	{ HASH, { 0x2080, 0x1090 }, .after = { 0x2080, 0x1090 } },
	// These may have twins.
	{ "java.lang.String A.f()", { 0x2080, 0x3080 }, .after = { 0x2080, 0x3080 } },
	{ "int java.lang.invoke.LambdaForm$MH/0x01.f()",
	  { 0x2080, 0x3080 },
	  .after = { 0x2080, 0x3080 } },
	{ "int jdk.proxy1.$Proxy0.f()", { 0x2080, 0x3080 }, .after = { 0x2080, 0x3080 } },
};

TEST_EACH(a_method_of_the_jdk_keeps_its_name_if_its_calls_recur, recurrences)
{
	const uint64_t *before = recurrences[_i].before, *after = recurrences[_i].after;
	record("iiGiii|", (struct jvm){ 0 });
	given_sample(.tid = 102, .time = 2 * SECOND + 5,
		     .chain = WORDS(PERF_CONTEXT_USER, before[0], before[1]));
	given_sample(.tid = 102, .time = 5 * SECOND + 5,
		     .chain = WORDS(PERF_CONTEXT_USER, after[0], after[1]));
	write_recording();
	shell_ok("sed -i 's|int A.f()|%s|' tmp/perf-100.map", recurrences[_i].method);
	const char *shown =
		fastreport_ok("script", "--symfs", ".", "--tid", "102", "-G", "-F", "ip,sym");
	assert_matches(shown, recurrences[_i].is_named ? "^[^[]*$" : "^.*ambiguous.*\n[^[]*$");
}

TEST(a_file_on_standard_input_or_stored_on_its_way_is_judged_too)
{
	record("fGf|", (struct jvm){ 0 });
	write_recording(.path = "java.data");
	assert_contains(shell_ok("fastreport script --symfs . -i - <java.data"), "[ambiguous]");
	assert_contains(shell_ok("gzip <java.data | fastreport script --symfs ."), "[ambiguous]");
}

TEST(a_jvm_is_believed_if_it_keeps_its_code_and_its_classes)
{
	record("fGf|", (struct jvm){ 0 });
	given_command_line(
		"perf record java -XX:-MethodFlushing -XX:-ClassUnloadingWithConcurrentMark App");
	ck_assert_str_eq(names_shown("2"), "?f");
	given_command_line("perf record java " KEEP_CODE " App");
	ck_assert_str_eq(names_shown("2"), "ff");
}

TEST(doctor_says_how_to_keep_the_names)
{
	record("fGf|", (struct jvm){ 0 });
	write_recording();
	assert_contains(squeeze(fastreport("doctor", "--symfs", ".").out), "-XX:-ClassUnloading");
}

TEST(an_unverified_method_is_found_by_its_name_and_keeps_its_mark_and_its_frame)
{
	record("Gf|", (struct jvm){ .attr = TIMER(99) });
	given_command_line("perf record -g java -XX:+PreserveFramePointer");
	given_sample(.time = 2 * SECOND + 2,
		     .chain = WORDS(PERF_CONTEXT_USER, 0x3001, 0x2090, 0x1090));
	write_recording();
	fastreport_ok("merge", "--symfs", ".", "perf.data", "-o", "saved");
	for (const char *const *input = STRINGS("perf.data", "saved"); *input; input++)
		assert_same_text(fastreport_ok("export", "--format", "folded", "--symfs", ".", "-i",
					       *input, "-S", "int A.g()"),
				 "java;Interpreter;int A.f() [unverified];[missing callers];int "
				 "A.g() [unverified] 1\n");
	assert_contains(fastreport("doctor", "--symfs", ".", "--json").out, "unverified_jit_names");
}

static const struct {
	const char *blind_spot, *command;
	struct jvm jvm;
	time_t dumped; // Default: amid the samples.
	bool loses;
} watches[] = {
	{ .blind_spot = NULL },
	{ .command = "perf record -D 500 java" },
	{ "under 900 samples", .jvm.attr = TIMER(99) },
	{ "under 900 samples", .jvm.attr = TIMER(999, .exclude_user = true) },
	{ "under 900 samples", .jvm.attr = TIMER(999, .config = PERF_COUNT_SW_PAGE_FAULTS) },
	{ "lacks some threads", .jvm.attr = { PERF_TYPE_SOFTWARE, .sample_period = 1000000 } },
	{ "lacks some threads", .jvm.lacks_vm_thread = true },
	{ "lacks some CPUs", .command = "perf record -C 1 java" },
	{ "may have gaps", .command = "perf record --control fd:3 java" },
	{ "were lost", .loses = true },
	{ "not written during it", .dumped = 5 },
	{ "methods have no names", .dumped = 70 },
	{ NULL, "perf record java " KEEP_CODE, .jvm.attr = TIMER(99), .dumped = 5 },
};

// Without --symfs, the map has to be in /tmp.
TEST_EACH(no_sign_of_freeing_proves_nothing_unless_it_would_have_been_sampled, watches)
{
	struct jvm jvm = watches[_i].jvm;
	jvm.pid = 5000000 + getpid();
	record("f|f", jvm);
	if (watches[_i].command)
		given_command_line(watches[_i].command);
	if (watches[_i].loses)
		given_lost(.time = 2 * SECOND, .count = 1);
	write_recording();
	const char *map = write_map(format("/tmp/perf-%d.map", jvm.pid), watches[_i].dumped ?: 2);
	struct outcome outcome = fastreport("script", "-G");
	const char *vouched = fastreport("script", "-G", "--symfs", "/").out;
	unlink(map);
	ck_assert_uint_eq(count_occurrences(outcome.out, "A.f()"), watches[_i].dumped > 60 ? 0 : 2);
	ck_assert_uint_eq(count_occurrences(outcome.out, "A.f() [unverified]"),
			  watches[_i].blind_spot && watches[_i].dumped <= 60 ? 2 : 0);
	assert_lacks(vouched, "unverified");
	assert_contains(outcome.err, watches[_i].blind_spot ?: "");
	ck_assert_uint_eq(count_occurrences(vouched, "A.f()"), 2);
}

// After the story, there are more samples than a segment holds.
static void record_long_stream(void)
{
	record("fgGffg|", (struct jvm){ 0 });
	for (uint64_t i = 0; i < 70000; i++)
		given_sample(.time = 20 * SECOND + i,
			     .chain = WORDS(PERF_CONTEXT_USER, 0x3080, 0x1090));
	write_recording(.pipe = true);
}

#define FOLDED "fastreport export --format folded --symfs ."

TEST(a_profile_of_a_stream_is_that_of_a_file_though_the_map_comes_last)
{
	record_long_stream();
	const char *of_file = shell_ok(FOLDED);
	assert_matches(of_file, "(?s)\\[ambiguous\\].*A\\.f|A\\.f.*\\[ambiguous\\]");
	ck_assert_str_eq(shell_ok("mv tmp aside; (cat perf.data; mv aside tmp) | " FOLDED),
			 of_file);
}

TEST(a_stream_that_cannot_be_stored_loses_names_and_no_samples)
{
	record_long_stream();
	const char *limits[] = { "export TMPDIR=/none", "trap '' XFSZ; ulimit -f 5000" };
	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
		struct outcome outcome =
			shell("%s; cat perf.data | " FOLDED
			      " | awk '{ n += $NF } /A.f/ { n = -1e9 } END { print n }'",
			      limits[i]);
		ck_assert_str_eq(outcome.out,
				 shell_ok(FOLDED " | awk '{ n += $NF } END { print n }'"));
		assert_contains(outcome.err, "set TMPDIR");
	}
}

// A file system of its own takes privileges, so a library stands in for one with little room.
TEST_LOOP(a_stream_takes_no_more_than_half_of_the_free_space, 2)
{
	record_long_stream();
	struct stat stream;
	ck_assert_int_eq(stat("perf.data", &stream), 0);
	const char *disk = compile(.source = "small_disk.c", .output = "small_disk.so",
				   .flags = format("-shared -fPIC -DDISK_SIZE=%jd",
						   (intmax_t)stream.st_size * (_i ? 19 : 21) / 10));
	struct outcome outcome =
		shell("cat perf.data | LD_PRELOAD=%s "
		      "ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 " FOLDED,
		      disk);
	ck_assert_int_eq(outcome.status, 0);
	ck_assert_int_eq(strstr(outcome.err, "over half of the free space") != NULL, _i);
	ck_assert_int_eq(strstr(outcome.out, "A.g") == NULL, _i);
}

TEST(script_does_not_wait_for_the_end_of_a_stream_so_its_jvm_must_keep_its_code)
{
	const char *command = "cat perf.data | fastreport script --symfs .";
	record("fg|", (struct jvm){ 0 });
	write_recording(.pipe = true);
	struct outcome unchecked = shell("%s", command);
	assert_lacks(unchecked.out, "A.f()");
	assert_contains(unchecked.err, "only against a recording in a file");
	given_command_line("perf record java " KEEP_CODE " App");
	write_recording(.pipe = true);
	assert_contains(shell_ok("%s", command), "A.f()");
}

TEST(an_ambiguous_caller_has_a_frame_if_the_other_methods_have)
{
	record("fGf|", (struct jvm){ 0 });
	given_command_line("perf record -g java -XX:+PreserveFramePointer");
	given_sample(.time = SECOND + 2, .chain = WORDS(PERF_CONTEXT_USER, 0x3001, 0x2090, 0x1090));
	write_recording();
	assert_contains(fastreport_ok("export", "--format", "folded", "--symfs", "."),
			"Interpreter;[ambiguous];[missing callers];");
}
