// A JVM's perf map lists the code of one moment, and names no other after it.
#include <fcntl.h>
#include <sys/stat.h>

#include "support/command.h"
#include "support/given.h"

#define SECOND UINT64_C(1000000000)
#define FEATURE_CLOCK_DATA 29
#define CLOCK_ZERO 1000000000 // In seconds, by the wall clock.

// The letters of a story, which has one sample a second.
static const struct {
	char letter;
	uint64_t address;
} addresses[] = {
	{ 'i', 0x1080 }, { 'a', 0x2080 }, { 'b', 0x2090 },
	{ 'c', 0x20a0 }, { 'g', 0x3080 }, { 'x', 0x2800 }, // Between the entries.
	{ 'n', 0x4000 },				   // After the last.
};

static uint64_t address_of(char letter)
{
	size_t i = 0;
	while (addresses[i].letter != letter)
		i++;
	return addresses[i].address;
}

// The map is written at the '|'.
static void record(const char *story, const char *runtime)
{
	given_event(.attr.use_clockid = true, .attr.clockid = CLOCK_MONOTONIC);
	given_feature(FEATURE_CLOCK_DATA, (uint64_t[]){ 1, (CLOCK_ZERO + 1) * SECOND, SECOND }, 24);
	given_comm(.time = 1, .name = "java", .exec = true);
	given_mmap(.time = 2, .start = 0x9000, .size = 0x1000, .path = runtime);
	given_mmap(.time = 3, .start = 0x1000, .size = 0x4000, .path = "//anon");
	for (size_t i = 0; story[i]; i++) {
		if (story[i] != '|')
			given_sample(.time = (i + 1) * SECOND,
				     .chain = WORDS(PERF_CONTEXT_USER, address_of(story[i]),
						    0x1090));
		// The kernel reports all of a region each time that it grows.
		given_mmap(.time = (i + 1) * SECOND + 1, .start = 0x1000, .size = 0x4000 + i,
			   .path = "//anon");
	}
	const char *map =
		write_text("tmp/perf-100.map",
			   "1000 100 Interpreter\n2000 100 int A.f()\n3000 100 int A.g()\n");
	struct timespec dumped = { CLOCK_ZERO + 1 + (time_t)strcspn(story, "|"), 0 };
	ck_assert_int_eq(utimensat(AT_FDCWD, map, (struct timespec[]){ dumped, dumped }, 0), 0);
}

// A letter for each sample: its function's, '?' if that is ambiguous, or '-' if it has no name.
static const char *names_shown(const char *jobs)
{
	write_recording();
	return shell_ok(
		"fastreport script --symfs . -G -F ip,sym --jobs %s | sed 's/.*Interp.*/i/; "
		"s/.*A.\\(.\\)()/\\1/; s/.*ambiguous.*/?/; s/.*unknown.*/-/' | tr -d '\\n'",
		jobs);
}

static const struct {
	const char *story, *shown;
} stories[] = {
	{ "iabgc|", "iffgf" },	   // Nothing was freed.
	{ "iaxbg|", "i?-fg" },	   // `a` may be of the freed code's time.
	{ "aagxab|", "ff?-ff" },   // It was met again.
	{ "cbabxa|", "?fff-f" },   // So `b` was met while the method was there.
	{ "ab|nc", "ff-f" },	   // New code after the dump takes no freeing.
	{ "ag|bxcgb", "fgf-fgf" }, // After the dump, the same holds in reverse.
	{ "ag|xcg", "fg-?g" },	   { "axb|bxc", "?-ff-?" },
};

TEST_EACH(a_method_has_its_name_only_while_it_is_known_to_have_been_there, stories)
{
	record(stories[_i].story, "/jdk/libjvm.so");
	ck_assert_str_eq(names_shown("1"), stories[_i].shown);
	ck_assert_str_eq(names_shown("3"), stories[_i].shown);
	struct outcome report = fastreport("report", "--symfs", ".");
	ck_assert_int_eq(!strstr(report.out, "[ambiguous]"), !strchr(stories[_i].shown, '?'));
	ck_assert_int_eq(!strstr(report.err, "has freed code"), !strchr(stories[_i].shown, '?'));
}

TEST(a_file_on_standard_input_is_judged_too)
{
	record("axb|", "/jdk/libjvm.so");
	write_recording(.path = "java.data");
	assert_contains(shell_ok("fastreport script --symfs . -i - <java.data"), "[ambiguous]");
}

TEST(so_is_one_that_was_stored_on_its_way)
{
	record("axb|", "/jdk/libjvm.so");
	write_recording();
	assert_contains(shell_ok("gzip <perf.data | fastreport script --symfs ."), "[ambiguous]");
}

TEST(a_stream_has_names_only_if_the_jvm_keeps_its_code)
{
	const char *command = "cat perf.data | fastreport script --symfs .";
	record("ab|", "/jdk/libjvm.so");
	write_recording(.pipe = true);
	struct outcome unchecked = shell("%s", command);
	assert_lacks(unchecked.out, "A.f()");
	assert_contains(unchecked.err, "only against a recording in a file");
	given_command_line("perf record java -XX:-MethodFlushing App");
	write_recording(.pipe = true);
	assert_contains(shell_ok("%s", command), "A.f()");
}

TEST(other_runtimes_list_all_their_code)
{
	record("axb|", "/bin/node");
	ck_assert_str_eq(names_shown("2"), "f-f");
}

TEST(a_jvm_that_keeps_its_code_is_believed)
{
	record("axb|", "/jdk/libjvm.so");
	given_command_line("perf record java -XX:-MethodFlushing App");
	ck_assert_str_eq(names_shown("2"), "f-f");
}

TEST(doctor_says_how_to_keep_the_names)
{
	record("axb|", "/jdk/libjvm.so");
	write_recording();
	assert_contains(fastreport("doctor", "--symfs", ".").out, "-XX:-MethodFlushing");
}
