// `script`: its layout, order and frames.
#include <inttypes.h>

#include "support/given.h"
#include "support/sampled.h"

#define SECOND UINT64_C(1000000000)

static void given_two_samples(void)
{
	given_comm(.time = 1, .name = "app");
	given_mmap(.time = 2, .start = 0x1000, .size = 0x1000, .pgoff = 0x3000, .path = "/gone.so");
	given_sample(.time = 7 * SECOND + 123456789, .tid = 100, .cpu = 3, .period = 25,
		     .chain = WORDS(PERF_CONTEXT_USER, 0x1010, 0x9000));
	given_sample(.time = 8 * SECOND, .ip = 0x1020);
	write_recording();
}

static const struct {
	const char *options, *start;
} layouts[] = {
	{ "", "app     100 [003]     7.123456:         25 cpu-clock: \n"
	      "\t            1010 [unknown] (/gone.so)\n"
	      "\t            9000 [unknown] ([unknown])\n\napp " },
	{ "-G", "             app     100 [003]     7.123456:         25 cpu-clock:  "
		"            1010 [unknown] (/gone.so)\n   " },
	{ "-F pid,tid,time --ns", "    100/100         7.123456789: \n" },
	{ "-F -comm,-ip,-period -F -cpu,+misc", "    100 U         7.123456: cpu-clock: \n" },
	{ "-F +pid -F ip,dsoff",
	  "\n\t            1010 (/gone.so+0x3010)\n\t            9000 ([unknown])\n" },
	{ "-F ip,srcline", "\n\t            1010\n  gone.so[3010]\n\t            9000\n\n" },
	{ "-F ip --max-stack 1", "\n\t            1010\n\n" },
	{ "-F sw:period -F hw:comm", "        25 \n         1 \n" },
	{ "-F ' time , period,' --reltime",
	  "    0.000000:         25 \n    0.876543:          1 \n" },
};

TEST_EACH(fields_are_laid_out_as_perfs, layouts)
{
	given_two_samples();
	const char *text = shell_ok("fastreport script %s", layouts[_i].options);
	assert_same_text(keep(g_strndup(text, strlen(layouts[_i].start))), layouts[_i].start);
}

static const struct {
	const char *options, *message;
	int status;
} refusals[] = {
	{ "-F +scrline", "did you mean 'srcline'", 2 },
	{ "-F comm,+pid", "before every field", 2 },
	{ "-F ''", "at least one field", 2 },
	{ "-F +ipc", "'ipc' is not supported", 2 },
	{ "-F +tod", "no clock data for the field 'tod': record with -k", 1 },
	{ "-F hard:comm", "hw, sw", 2 },
	{ "--reltime --deltatime", "cannot be combined", 2 },
	{ "-s script.py", "not supported", 2 },
	{ "-F +addr", "Cannot print 'addr' field. Record with -d", 1 },
};

TEST_EACH(a_wrong_request_says_why, refusals)
{
	given_two_samples();
	struct outcome outcome = shell("fastreport script %s", refusals[_i].options);
	ck_assert_int_eq(outcome.status, refusals[_i].status);
	assert_contains(outcome.err, refusals[_i].message);
	ck_assert_str_eq(outcome.out, "");
}

TEST(other_records_come_between_the_samples)
{
	given_sample(.time = 3 * SECOND, .ip = 0x1010);
	given_comm(.time = SECOND, .name = "app", .exec = true);
	given_lost(.time = 4 * SECOND, .count = 9);
	given_mmap(.time = 2 * SECOND, .start = 0x1000, .size = 0x2000, .path = "/a.so",
		   .v1 = true);
	given_exit(.time = 5 * SECOND, .ppid = 1, .ptid = 1);
	write_recording();
	assert_same_text(
		squeeze(fastreport_ok("script", "-F", "comm,time", "--show-task-events",
				      "--show-mmap-events", "--show-lost-events")),
		squeeze("app 1.000000: PERF_RECORD_COMM exec: app:100/100\n"
			"app 2.000000: PERF_RECORD_MMAP 100/100: [0x1000(0x2000) @ 0]: x /a.so\n"
			"app 3.000000:\n"
			"app 4.000000: PERF_RECORD_LOST lost 9\n"
			"app 5.000000: PERF_RECORD_EXIT(100:100):(1:1)\n"));
}

// Enough for many chunks, and long enough for the seconds to outgrow their column.
#define MANY 6000
#define STEP (50 * SECOND)

static void given_many_samples_out_of_order(void)
{
	for (uint64_t round = 0; round < MANY; round += 500) {
		for (uint32_t cpu = 0; cpu < 2; cpu++)
			for (uint64_t i = round + cpu; i < round + 500; i += 2)
				given_sample(.time = SECOND + i * STEP, .cpu = cpu,
					     .ip = 0x1000 + i);
		given_round();
	}
	write_recording();
}

static const char *const jobs[] = { "1", "2", "7" };

TEST_EACH(times_rise_and_count_from_earlier_lines_whatever_the_jobs, jobs)
{
	given_many_samples_out_of_order();
	g_autoptr(GString) plain = g_string_new(NULL), relative = g_string_new(NULL);
	g_autoptr(GString) deltas = g_string_new(NULL);
	for (int i = 0; i < MANY; i++) {
		g_string_append_printf(plain, "%5d.000000:  %16x\n", 1 + i * 50, 0x1000 + i);
		g_string_append_printf(relative, "%5d.000000:  %16x\n", i * 50, 0x1000 + i);
		g_string_append_printf(deltas, "%5d.000000:  %16x\n", i ? 50 : 0, 0x1000 + i);
	}
	const char *script = format("fastreport script -G -F time,ip --jobs %s", jobs[_i]);
	assert_same_text(shell_ok("%s", script), plain->str);
	assert_same_text(shell_ok("%s --split cpu", script), plain->str);
	assert_same_text(shell_ok("%s --reltime", script), relative->str);
	assert_same_text(shell_ok("%s --deltatime", script), deltas->str);
}

TEST(a_closed_pipe_ends_the_run_quietly_and_a_full_disk_does_not)
{
	given_many_samples_out_of_order();
	struct outcome closed = shell("fastreport script | head -1");
	ck_assert_str_eq(closed.err, "");
	ck_assert_int_eq(closed.status, 0);
	struct outcome full = shell("fastreport script > /dev/full");
	ck_assert_int_eq(full.status, 1);
	assert_contains(full.err, "cannot write to standard output: No space");
}

TEST(names_stay_text)
{
	given_event(.name = "ev\033[2J");
	given_comm(.time = 1, .name = "a\nb\033");
	given_mmap(.time = 2, .start = 0x1000, .size = 0x1000, .path = "/x\r\xff.so");
	given_sample(.time = 3, .ip = 0x1010);
	write_recording();
	const char *text = fastreport_ok("script", "--show-task-events", "--show-mmap-events",
					 "--header", "-F", "+srcline");
	assert_contains(text, "a\\x0ab\\x1b ");
	assert_contains(text, "(/x\\x0d\\xff.so)");
	ck_assert_ptr_null(strpbrk(text, "\033\r\xff"));
}

TEST(a_counter_that_was_read_is_a_sample_with_the_leaders_stack)
{
	const uint64_t group = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	given_event(.name = "a", .sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_READ,
		    .attr.read_format = group);
	given_event(.name = "b", .sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_READ,
		    .attr.read_format = group);
	given_sample(.time = 1, .ip = 0x10,
		     .read = WORDS(2, 5, given_event_id(0), 7, given_event_id(1)));
	given_sample(.time = 2, .ip = 0x20,
		     .read = WORDS(2, 5, given_event_id(0), 10, given_event_id(1)));
	write_recording();
	assert_same_text(squeeze(fastreport_ok("script", "-F", "period,event,ip")),
			 squeeze("5 a:\n10\n7 b:\n10\n3 b:\n20\n"));
}

TEST(branches_registers_and_weights_are_shown_on_request)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK |
				   PERF_SAMPLE_REGS_USER | PERF_SAMPLE_WEIGHT,
		    .attr.sample_regs_user = 1 << 0 | 1 << 7);
	given_string_feature(GIVEN_ARCH, "x86_64");
	given_sample(.ip = 0x10, .weight = 42, .regs = WORDS(0xa, 0xb),
		     .branches = WORDS(2, 0x1, 0x2, 1 | 9 << 4 | 4 << 20, 0x3, 0x4, 2));
	write_recording();
	assert_same_text(
		squeeze(fastreport_ok("script", "-F", "weight,uregs,brstack")),
		squeeze("42 ABI:2 AX:0xa SP:0xb 0x1/0x2/M/-/-/9/CALL/- 0x3/0x4/P/-/-/0//-"));
}

// The call is the last instruction of `inner`, so its return address is not in it.
static const char inlining_program[] =
	"void callee(void);\n"
	"static inline __attribute__((always_inline)) void inner(void)\n"
	"{ callee(); }\n"
	"static inline __attribute__((always_inline)) void middle(void)\n"
	"{ inner(); }\n"
	"__attribute__((noipa)) void outer(void)\n"
	"{ middle();\n"
	"  __asm__ volatile(\"returned: nop\"); }\n"
	"__attribute__((noipa)) void callee(void) {}\n"
	"int main(void) { outer(); }\n";

// Two processes that have the program at different addresses. Returns the second one's caller.
static uint64_t given_calls_from_inlined_code(void)
{
	const char *program = compile(.source = write_text("calls.c", inlining_program),
				      .flags = "-O2 -g -fPIE -pie");
	uint64_t callee = symbol_address(program, "callee");
	uint64_t caller = symbol_address(program, "returned");
	for (int32_t pid = 1; pid <= 2; pid++) {
		uint64_t base = pid == 1 ? 0x7f0000000000 : 0x100000;
		given_mmap(.time = 1, .pid = pid, .start = base, .size = 0x10000, .path = program,
			   .build_id = build_id_of(program));
		given_sample(.time = 1 + (uint64_t)pid, .pid = pid,
			     .chain = WORDS(PERF_CONTEXT_USER, base + callee, base + caller));
	}
	write_recording();
	return 0x100000 + caller;
}

TEST(inlined_frames_come_first_and_share_the_address_of_the_call)
{
	uint64_t caller = given_calls_from_inlined_code();
	const char *address = format("\t%16" PRIx64, caller);
	assert_matches(fastreport_ok("script"),
		       format("^%s inner\\+(0x\\w+) \\(inlined\\)\n%s middle\\+\\1 \\(inlined\\)\n"
			      "%s outer\\+\\1 \\(/.*/program\\)\n\n\\z",
			      address, address, address));
	assert_contains(fastreport_ok("script", "-F", "ip,sym,srcline"),
			format("%s inner\n  calls.c:3 (inlined)\n%s middle\n  calls.c:5 (inlined)\n"
			       "%s outer\n  calls.c:7\n",
			       address, address, address));
	assert_contains(fastreport_ok("script", "-F", "+srcline", "--full-source-path"),
			format("  %s:7\n", scratch_path("calls.c")));
	assert_contains(fastreport_ok("script", "-F", "ip,sym", "--no-inline"),
			format(" callee\n%s outer\n\n", address));
}

TEST(filters_choose_samples_and_frames)
{
	given_calls_from_inlined_code();
	const char *hidden = fastreport_ok("script", "--hide", "^(middle|callee)$", "--pid", "2");
	assert_matches(hidden, "\\A.*\n\t.* inner\\+.*\n\t.* outer\\+.*\n\n\\z");
	ck_assert_str_eq(fastreport_ok("script", "--ignore", "inner"), "");
}

TEST(a_stitched_stack_ends_with_a_comment)
{
	const uint64_t user = PERF_CONTEXT_USER, kernel = PERF_CONTEXT_KERNEL;
	given_sample(.time = 1, .ip = 0x10, .chain = WORDS(user, kernel, user, 0x10));
	given_sample(.time = 2, .ip = 0x20, .chain = WORDS(user, kernel, user, 0x20, user, user));
	// As simpleperf pads its chains.
	given_sample(.time = 3, .ip = 0x30, .chain = WORDS(user, user, user, 0x30, user, user));
	write_recording();
	assert_same_text(squeeze(fastreport_ok("script", "-F", "tid,ip")),
			 squeeze("100\n10\n100\n20\n# stitched\n100\n30\n"));
}

static const char *const shared_options[] = {
	"-S spin --max-stack 3",
	"-S spin --max-stack 3 -F +pid,-period --ns",
	"-S spin -G -F +srcline",
	"-S spin -G -F +srcline --full-source-path",
	"-F comm,pid,tid,cpu,misc,time,period,event,addr",
	"-F time,event --reltime",
	"-F time,event --deltatime",
	"-F sw:time,uregs",
	"-F time,iregs",
	"-F tid,time --show-task-events --show-mmap-events --show-switch-events --show-lost-events",
	"-F time,ip,sym,flags,insn,insnlen -G --dsos program",
	"-F time,ip,sym -G --dsos program --comms program -C 0-$(($(nproc --all) - 1)) --time 1,",
};

static const char spinning_program[] =
	"#include <time.h>\n"
	"void spin(void) { for (volatile int i = 0; i < 100000; i++); }\n"
	"void work(void) { spin(); }\n"
	"int main(void) { while (clock() < 30000) work(); }\n";

// perf 6.1 has narrower columns, and file offsets where 7.2 has addresses.
static const char *comparable(const char *text)
{
	g_autoptr(GRegex) page =
		g_regex_new("^(\t *)[0-9a-f]+([0-9a-f]{3} )", G_REGEX_MULTILINE, 0, NULL);
	return squeeze(keep(g_regex_replace(page, text, -1, 0, "\\1\\2", 0, NULL)));
}

TEST_LOOP(the_options_that_perf_has_give_its_text, UNLESS_SANITIZED(perf_count()))
{
	const char *perf = require_perf(_i);
	compile(.source = write_text("spin.c", spinning_program), .flags = "-O0 -g");
	perf_record(perf, "perf.data", "-e", "cpu-clock:u", "-g", "-d", "--sample-cpu",
		    "--switch-events", "--user-regs=sp", "-Isp", "./program");
	for (size_t i = 0; i < G_N_ELEMENTS(shared_options); i++) {
		const char *script =
			format("script --no-inline --no-demangle %s", shared_options[i]);
		const char *expected = comparable(shell_ok("%s %s", perf, script));
		ck_assert_msg(strlen(expected) > 100, "perf printed little for %s", script);
		assert_same_text(comparable(shell_ok("fastreport %s", script)), expected);
	}
}

TEST_LOOP(branches_have_the_names_that_perf_gives, UNLESS_SANITIZED(perf_count()))
{
	const char *program = compile(.text = "void A(void) {} void B(void) {} int main(void) {}",
				      .flags = "-O0 -no-pie");
	uint64_t a = g_ascii_strtoull(shell_ok(NM " program | grep ' A$'"), NULL, 16);
	uint64_t b = g_ascii_strtoull(shell_ok(NM " program | grep ' B$'"), NULL, 16);
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK);
	given_mmap(.start = 0x400000, .size = 0x2000, .path = program, .v1 = true);
	given_sample(.time = 1, .ip = a, .branches = WORDS(2, a + 1, b, 1, b + 2, 0x10, 2));
	write_recording();
	// Older perfs print fewer flags, and no space before a file.
	const char *command = "%s script -F brstacksym%s | sed -E 's,/0/[^ ]* *,|,g; s/ //g'";
	assert_contains(shell_ok(command, "fastreport", ""), "A+0x1/B+0x0/M/-/-|B+0x2/[unknown]/P");
	for (const char *const *more = STRINGS("", ",dso"); *more; more++)
		assert_same_text(shell_ok(command, "fastreport", *more),
				 shell_ok(command, require_perf(_i), *more));
}
