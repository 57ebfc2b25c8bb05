// fastreport under the name perf, before a "real" one that only says what it was given.
#include "support/command.h"
#include "support/given_sched.h"

#define AUXTRACE_INFO 70
#define AUXTRACE_FEATURE 18

static void install(void)
{
	shell_ok("mkdir stand-in real && ln -s \"$(command -v fastreport)\" stand-in/perf");
	write_text("real/perf", "#!/bin/sh\necho \"real: $*\"; cksum; exit 7\n");
	shell_ok("chmod +x real/perf");
	g_setenv("PATH",
		 format("%s:%s:%s", scratch_path("stand-in"), scratch_path("real"),
			g_getenv("PATH")),
		 true);
}

static void write_both_layouts(void)
{
	given_comm(.time = 1, .name = "app");
	given_mmap(.time = 2, .start = 0x1000, .size = 0x1000, .path = "/lib.so");
	given_sample(.time = 3, .ip = 0x1010);
	write_recording();
	write_recording(.path = "stream", .pipe = true);
}

static void assert_handed_over(const char *before, const char *words, const char *input)
{
	struct outcome outcome = shell("%s perf %s", before, words);
	ck_assert_str_eq(outcome.out, format("real: %s\n%s", words, shell_ok("cksum <%s", input)));
	ck_assert_str_eq(outcome.err, "");
	ck_assert_int_eq(outcome.status, 7);
}

static const char *const ours[] = {
	"report --stdio",
	"script -F comm,ip --no-itrace",
	"--no-pager --buildid-dir cache buildid-list",
	"evlist",
	"script -fFcomm,pid,dso,ip",
	"inject -i perf.data | cksum",
	"script -i - <perf.data",
};

TEST_EACH(what_we_support_stays_with_us, ours)
{
	install();
	write_both_layouts();
	ck_assert_str_eq(shell_ok("perf %s", ours[_i]), shell_ok("fastreport %s", ours[_i]));
}

static const char *const perfs[] = {
	"record -g true",
	"top",
	"trace -s",
	"sched record true",
	"flamegraph",
	"--version",
	"--list-cmds",
	"--debug verbose=1 report",
	"report -h",
	"report --gtk",
	"script -v",
	"inject -i perf.data --verbose",
	"report --dump",
	"report -Di perf.data",
	"script -fD",
	"script --dump-unsorted-raw-trace",
	"report -i stream -i perf.data",
	"script -F ip,brstack",
	"report -b",
	"annotate --stdio absent",
	"sched latency",
	"inject -b",
	"report -s simd",
	"report -i absent",
	"report -i real/perf",
	"script -d -F comm",
	"script -F +callindent",
	"script report stackcollapse",
	"--no-pager script -s script.py",
};

TEST_EACH(all_else_goes_to_perf_as_it_was_typed, perfs)
{
	install();
	write_both_layouts();
	assert_handed_over("", perfs[_i], "/dev/null");
}

TEST(a_diff_has_no_marks_that_perf_lacks)
{
	install();
	write_both_layouts();
	assert_contains(shell_ok("fastreport diff perf.data stream"), "%~");
	ck_assert(!strchr(shell_ok("perf diff perf.data stream"), '~'));
	assert_same_text(shell_ok("perf diff -q -t, -s dso perf.data stream"),
			 "100.00,+0.00%,lib.so\n");
}

TEST(a_time_that_is_unknown_is_a_number_as_in_perf)
{
	install();
	given_sched_events();
	given_threads(1, 1);
	given_switch(1000, 0, 1, SLEEPING, 0);
	write_recording();
	const char *text = squeeze(shell_ok("perf sched timehist -S"));
	assert_contains(text, "t1[1] 0.000 0.000 0.000\n");
	assert_matches(text, "^t1\\[1\\] -?\\d+ 1 0.000 0.000 0.000 0.000 ");
}

TEST(a_missing_address_is_not_asked_of_perf_again)
{
	install();
	write_both_layouts();
	ck_assert_int_eq(shell("perf script -F addr").status, 1);
}

TEST(perf_gets_a_piped_recording_whole)
{
	install();
	write_both_layouts();
	assert_handed_over("cat stream |", "report -s simd", "stream");
	assert_handed_over("(head -c 40 stream; sleep 0.1; tail -c +41 stream) |",
			   "report -i - -s simd", "stream");
	assert_handed_over("<stream", "report -i - -s simd", "stream");
	assert_handed_over("cat stream |", "script -F ip,brstack", "stream");
	assert_handed_over("cat stream |", "report -T", "stream");
	assert_handed_over("cat stream |", "report --switch-on=cpu-clock", "stream");
	assert_handed_over("cat stream |", "script --per-event-dump", "stream");
	ck_assert_str_eq(shell_ok("cat stream | perf script"),
			 shell_ok("cat stream | fastreport script"));
}

TEST(without_an_input_it_reads_what_perf_would)
{
	install();
	write_both_layouts();
	given_sample(.time = 4, .ip = 0x1020);
	write_recording(.path = "longer", .pipe = true);
	assert_handed_over("true |", "script", "/dev/null");
	ck_assert_str_eq(shell_ok("perf script <longer"), shell_ok("fastreport script"));
	ck_assert_str_eq(shell_ok("perf inject <longer | perf script"),
			 shell_ok("fastreport script -i longer"));
}

TEST(a_setting_that_only_perf_heeds_is_for_perf)
{
	install();
	write_both_layouts();
	write_text("settings", "[hist]\npercentage = relative\n");
	assert_handed_over("PERF_CONFIG=settings", "report", "/dev/null");
	ck_assert_str_eq(shell_ok("PERF_CONFIG=settings perf script"),
			 shell_ok("fastreport script"));
}

TEST(perf_adds_nothing_to_an_answer_that_has_begun)
{
	install();
	write_both_layouts();
	struct outcome outcome = shell("perf script >/dev/full");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "fastreport: cannot write");
}

TEST(an_instruction_trace_is_for_perf)
{
	install();
	given_record(.type = AUXTRACE_INFO, .body = (uint64_t[]){ 1 }, .size = 8);
	given_feature(AUXTRACE_FEATURE, (uint64_t[]){ 0 }, 8);
	write_both_layouts();
	assert_handed_over("", "script", "/dev/null");
	assert_handed_over("", "report -i stream", "/dev/null");
	assert_handed_over("cat stream |", "script", "stream");
}

TEST(a_file_that_is_cut_short_fails_as_it_does_in_perf)
{
	install();
	write_both_layouts();
	size_t size;
	const char *bytes = read_file("perf.data", &size);
	for (size_t cut = 8; cut < size; cut += size / 8) {
		write_file("cut", bytes, cut);
		assert_handed_over("", "report -i cut", "/dev/null");
	}
}

TEST(branches_in_call_graphs_stay_with_us)
{
	install();
	given_event(.sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK);
	given_sample(.time = 3, .ip = 0x1010, .branches = WORDS(1, 0x1000, 0x1010, 0));
	write_recording();
	assert_contains(shell_ok("perf report -s dso -g caller,branch"), "0x1000");
	assert_contains(shell_ok("perf report --branch-history"), "Predicted");
}

TEST(stack_copies_of_another_cpu_are_for_perf)
{
	install();
	given_event(.sample_type = DWARF_SAMPLE_TYPE);
	given_string_feature(GIVEN_ARCH, "ppc64le");
	write_both_layouts();
	assert_handed_over("", "report", "/dev/null");
	assert_handed_over("", "inject --convert-callchain -i perf.data -o new.data", "/dev/null");
	ck_assert_str_eq(shell_ok("ls -A | grep -c new || true"), "0\n");
}

TEST(perf_inherits_the_callers_signals_and_descriptors)
{
	install();
	write_both_layouts();
	// The C library keeps signals from 32 on to itself.
	write_text("real/perf",
		   "#!/bin/sh\ngrep '^Sig[BI]' /proc/self/status | grep -o '.......$'\n"
		   "ls /proc/self/fd\n");
	shell_ok("chmod +x real/perf");
	ck_assert_str_eq(shell_ok("trap '' HUP; perf report -s simd 9</dev/null"),
			 shell_ok("trap '' HUP; real/perf 9</dev/null"));
}

TEST(other_stand_ins_and_wrappers_cause_no_loop)
{
	install();
	shell_ok("mkdir second wrapper && cp \"$(command -v fastreport)\" second && "
		 "ln -s fastreport second/perf");
	write_text("wrapper/perf", "#!/bin/sh\nexec stand-in/perf \"$@\"\n");
	shell_ok("chmod +x wrapper/perf");
	assert_handed_over("PATH=wrapper:stand-in:second:real:$PATH", "stat", "/dev/null");
}

TEST(without_a_perf_it_still_reads_recordings_and_says_what_it_lacks)
{
	install();
	write_both_layouts();
	assert_contains(shell_ok("PATH=stand-in perf report"), "lib.so");
	struct outcome outcome = shell("PATH=stand-in perf record true");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "no other perf on PATH");
	assert_contains(shell("PATH=stand-in perf report --gtk").err, "'--gtk' is not supported");
}

static const struct {
	const char *spelt, *plain;
} spellings[] = {
	{ "report --objdump=x --addr2line x --unwind-style libdw -m --no-itrace", "report" },
	{ "report --addr2line-style=llvm --demangle-kernel --disable-order --ignore-vmlinux",
	  "report" },
	{ "report --showcpuutilization", "report --show-cpu-utilization" },
	{ "report -n --no-show-nr-samples --no-stitch-lbr", "report" },
	{ "report -g folded,0,caller,branch,count", "report -g folded,0,caller,count" },
	{ "report --symfs .,flat", "report --symfs ." },
	{ "script --show-mmap-events --no-itrace --merge-callchains", "script --show-mmap-events" },
	{ "script --header --no-header", "script" },
	{ "--paginate --debugfs-dir=/x --debug verbose=1 --exec-path=/y script", "script" },
	{ "inject -v | cksum", "inject | cksum" },
	{ "diff -mv perf.data stream", "diff perf.data stream" },
};

TEST_EACH(perfs_other_spellings_and_idle_flags_change_nothing, spellings)
{
	write_both_layouts();
	ck_assert_str_eq(shell_ok("fastreport %s", spellings[_i].spelt),
			 shell_ok("fastreport %s", spellings[_i].plain));
}

TEST(a_missing_field_is_told_in_the_words_that_perf2bolt_looks_for)
{
	write_both_layouts();
	assert_contains(fastreport("script", "-F", "pid,event,addr,ip").err,
			"Samples for 'cpu-clock' event do not have ADDR attribute set. "
			"Cannot print 'addr' field.");
}
