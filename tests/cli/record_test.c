// `record`: with a perf that plays a recording back, and with the real ones.
#include <signal.h>

#include "support/assembled.h"
#include "support/feed.h"
#include "support/sampled.h"
#include "support/tmux.h"
#include "support/toy.h"

#define PLAY "cat stream\n"
#define PLAY_UNTIL_STOPPED PLAY PERF_IS_READY "exec sleep 60"
#define IGNORED_SIGNALS "sed -n 's/SigIgn.*\\(.......\\)/\\1/p' /proc/self/status" // 1 to 28.
#define WAIT_UNTIL(condition)                                                                      \
	"timeout 60 sh -c 'until " condition "; do sleep 0.02; done' || exit 9; "
// Mappings are written with the samples. The bracket keeps the command line from matching.
#define WAIT_FOR_SAMPLES WAIT_UNTIL("grep -qs \"/progra[m]\\|/ap[p]\" *.data")

static void given_toy_stream(const char *script)
{
	given_toy_thread(DEFAULT_PID, "app");
	given_toy_file("app", "main", "early", "late");
	given_toy_samples(.count = 3, .stack = "main;early");
	given_round();
	write_recording(.path = "stream", .pipe = true);
	given_fake_perf(script);
}

// Real stack copies of ./program, and the end of a round.
static const char *given_sampled_stream(void)
{
	const char *program = compile(.source = "callback.c");
	record_with_sampler(.argv = STRINGS(program), .output = "raw", .stack_size = 32768);
	shell_ok("fastreport inject -i raw > stream; printf 'D\\0\\0\\0\\0\\0\\10\\0' >> stream");
	given_fake_perf(PLAY);
	return fastreport_ok("export", "--format", "folded", "-i", "raw");
}

static const char *folded(void)
{
	return fastreport_ok("export", "--format", "folded", "--strict");
}

static size_t size_of(const char *path)
{
	size_t size;
	read_file(path, &size);
	return size;
}

TEST(stacks_stay_and_their_copies_go)
{
	const char *expected = given_sampled_stream();
	struct outcome outcome = fastreport("record", "-a");
	assert_matches(outcome.err,
		       "\\Afastreport: \\d+ samples in perf.data \\([\\d.]+\\D+B\\), "
		       "[\\d.]+% of stacks complete, 0 lost; next: fastreport \\w+\n\\z");
	assert_same_text(folded(), expected);
	ck_assert_uint_lt(size_of("perf.data"), size_of("raw") / 8);
	// The environment lies on the main thread's stack.
	assert_same_text(shell_ok("grep -ac SAMPLER_OUTPUT= raw perf.data | sed 's/:[1-9].*/:+/'"),
			 "raw:+\nperf.data:0\n");
	assert_same_text(shell_ok("stat -c %%a perf.data"), "600\n");
}

TEST(the_next_step_is_the_view_for_the_events)
{
	given_toy_stream(PLAY);
	assert_contains(fastreport("record", "--wall", "-a").err, "next: fastreport waits\n");
}

// A thread in exec has no callers left, and one of the kernel's has nothing to unwind.
TEST(the_share_of_complete_stacks_is_that_of_doctor)
{
	given_assembled_program("function _start; .cfi_startproc; .cfi_undefined rip; hlt; "
				".cfi_endproc; end _start\n",
				8192);
	given_sample(.time = 10, .ip = label("_start"), .sp = STACK_BASE, .stack = WORDS(0));
	given_sample(.time = 11, .kernel = true, .ip = 0x7f0000001000, .sp = STACK_BASE,
		     .chain = WORDS(PERF_CONTEXT_KERNEL));
	given_sample(.time = 12, .kernel = true, .ip = 0xffffffff81000010,
		     .chain = WORDS(PERF_CONTEXT_KERNEL, 0xffffffff81000010));
	given_round();
	write_recording(.path = "stream", .pipe = true);
	given_fake_perf(PLAY);
	assert_matches(fastreport("record", "-a").err,
		       "3 samples .* 50% of stacks complete, 0 lost; next: fastreport report");
	assert_contains(fastreport_ok("doctor"), "50.00% of 2 unwound stacks are complete");
}

TEST(a_sample_without_its_binary_can_be_unwound_later)
{
	const char *expected = given_sampled_stream();
	shell_ok("mkdir away; mv program away");
	struct outcome outcome = fastreport("record", "-a");
	assert_contains(outcome.err, "samples that keep their stack copy");
	assert_contains(outcome.err, "next: fastreport doctor\n");
	assert_same_text(fastreport_ok("export", "--format", "folded", "--symfs", "away"),
			 expected);
}

TEST(copies_go_if_the_binary_is_there_in_the_end)
{
	const char *expected = given_sampled_stream();
	shell_ok("mv program away");
	given_fake_perf(PLAY_UNTIL_STOPPED);
	struct outcome outcome =
		fastreport("record", "sh", "-c", format("%s mv away program", WAIT_FOR_SAMPLES));
	assert_lacks(outcome.err, "keep their stack copy");
	assert_same_text(folded(), expected);
	ck_assert_uint_lt(size_of("perf.data"), size_of("raw") / 8);
}

TEST(the_command_keeps_its_words_streams_environment_and_status)
{
	given_toy_stream(PLAY_UNTIL_STOPPED);
	struct outcome outcome = shell("echo in | fastreport record sh -c "
				       "'cat; echo \"$@\" >&2; exit 7' sh -o --jo 'a b'");
	ck_assert_int_eq(outcome.status, 7);
	assert_same_text(outcome.out, "in\n");
	assert_matches(outcome.err, "\\A-o --jo a b\nfastreport: 3 samples in perf.data");
	assert_matches(fastreport_ok("report", "--header-only"), "cmdline : .* -- sh -c ");
	assert_same_text(shell_ok("env a.b=c fastreport record env"), shell_ok("env a.b=c env"));
	for (const char *const *trap = STRINGS(":", "trap '' PIPE XFSZ"); *trap; trap++)
		assert_same_text(shell_ok("%s; fastreport record " IGNORED_SIGNALS, *trap),
				 shell_ok("%s; " IGNORED_SIGNALS, *trap));
	assert_same_text(shell_ok("fastreport record ls /proc/self/fd"),
			 shell_ok("ls /proc/self/fd"));
	assert_same_text(shell_ok("fastreport record sh -c 'kill -USR1 $$'; echo $?"),
			 format("%d\n", 128 + SIGUSR1));
	assert_same_text(shell_ok("fastreport record -o - echo noise | "
				  "fastreport export --strict --format folded -i -"),
			 folded());
	assert_matches(shell_ok("NODE_OPTIONS=--own PYTHONPERFSUPPORT=0 fastreport record --jit "
				"env | sort"),
		       "(?s)^DOTNET_PerfMapEnabled=1$.*PreserveFramePointer.*"
		       "^NODE_OPTIONS=--perf-prof [^\n]* --own$.*^PYTHONPERFSUPPORT=0$");
	const char *header = fastreport_ok("report", "--header-only");
	assert_matches(header, "cmdline : .* -- env .* -XX:-MethodFlushing -XX:-ClassUnloading ");
	assert_lacks(header, "--own");
}

TEST(the_command_does_not_wait_for_a_perf_that_is_too_busy_to_answer)
{
	given_toy_stream(PLAY "exec sleep 60");
	assert_same_text(fastreport_ok("record", "echo", "ran"), "ran\n");
}

TEST(a_perf_that_will_not_stop_is_killed)
{
	given_toy_stream("trap '' TERM\n" PLAY_UNTIL_STOPPED "0");
	struct outcome outcome = fastreport("record", "sh", "-c", "exit 3");
	ck_assert_int_eq(outcome.status, 3);
	assert_contains(outcome.err, "perf did not stop and was killed");
	assert_contains(folded(), "early 3\n");
}

TEST(closed_streams_let_no_message_into_the_records)
{
	given_toy_stream("echo A message of perf >&2\n" PLAY_UNTIL_STOPPED);
	assert_lacks(shell("fastreport record true <&- >&-").err, "perf's output");
	assert_contains(folded(), "early 3\n");
	shell_ok("rm perf.data; fastreport record test ! -e /proc/self/fd/2 2>&-");
	assert_contains(folded(), "early 3\n");
}

TEST(the_time_ends_the_command)
{
	given_toy_stream(PLAY_UNTIL_STOPPED);
	assert_same_text(fastreport_ok("record", "--duration", "0.05", "sleep", "600"), "");
	assert_contains(folded(), "early 3\n");
}

TEST(an_old_file_is_kept_and_a_failure_leaves_it_alone)
{
	given_toy_stream(PLAY);
	write_text("my data", "old");
	assert_contains(fastreport("record", "-a", "-o", "my data").err,
			"next: fastreport report -i 'my data'\n");
	assert_same_text(read_file("my data.old", NULL), "old");
	given_fake_perf("exit 1");
	ck_assert_int_eq(fastreport("record", "-o", "my data", "touch", "ran").status, 1);
	assert_same_text(shell_ok("cat my*.old; ls my* ran 2> /dev/null; :"),
			 "oldmy data\nmy data.old\n");
}

static const struct {
	const char *signal, *status;
} signals[] = { { "INT", "0\n" }, { "TERM", "0\n" }, { "HUP", "0\n" }, { "KILL", "137\n" } };

// The shell has a job in the background ignore SIGINT.
TEST_EACH(a_signal_leaves_a_whole_file_and_no_perf, signals)
{
	given_toy_stream(PLAY_UNTIL_STOPPED);
	assert_same_text(shell_ok("fastreport record -a & %s kill -%s $!; wait $!; echo $?",
				  WAIT_FOR_SAMPLES, signals[_i].signal),
			 signals[_i].status);
	assert_fake_perf_ends();
	assert_contains(folded(), "early 3\n");
}

TEST(ctrl_c_is_the_commands_to_handle)
{
	given_toy_stream(PLAY_UNTIL_STOPPED);
	write_text("job", "trap 'read word; echo got $word; exit 5' INT\n"
			  "until [ -e perf.data ]; do sleep 0.02; done; echo ready\n"
			  "while :; do sleep 0.02; done\n");
	start_in_terminal("trap : INT; fastreport record sh job");
	wait_for("ready");
	send_keys("C-c");
	assert_fake_perf_ends();
	send_keys("bye", "Enter");
	assert_matches(finish_in_terminal(5), "got bye\n.*3 samples");
	assert_contains(folded(), "early 3\n");
}

TEST(a_full_disk_leaves_what_was_written_and_spares_the_command)
{
	feed_open();
	given_toy_stream(PERF_IS_READY PERF_OF_THE_FEED);
	feed_send();
	shell_ok("rm perf.data; (ulimit -f 16; fastreport record -o own.data sh -c 'until [ -e go "
		 "]; do sleep 0.02; done; "
		 "echo done' > out 2> err; echo $? > status) > /dev/null 2>&1 & %s",
		 WAIT_FOR_SAMPLES);
	given_toy_samples(.count = 400, .stack = "main;late");
	feed_send();
	assert_fake_perf_ends();
	assert_same_text(shell_ok("touch go; %s cat out status", WAIT_UNTIL("[ -s status ]")),
			 "done\n1\n");
	assert_contains(read_file("err", NULL), "own.data is whole, but ends early");
	assert_same_text(
		fastreport_ok("export", "--format", "folded", "--strict", "-i", "own.data"),
		"app;main;early 3\n");
}

TEST(losses_are_told)
{
	given_record(.type = PERF_RECORD_LOST, .body = (uint64_t[]){ 0, 12 }, .size = 16);
	given_toy_stream(PLAY);
	assert_matches(fastreport("record", "-a").err, "lower the rate.*\n.*, 12 lost; next");
}

static const struct {
	const char *options, *words;
} lines[] = {
	{ "-C 0 -F 50", " -F 50 --call-graph dwarf,65528 -k mono --buildid-mmap -C 0 " },
	{ "-p 1 --call-graph fp -g", " -F 999 --call-graph fp .* -p 1 " },
	{ "-t 1 --perf-args='-c 5' --perf-args=\"--filter 'a > 1'\"",
	  "-m \\d+ --call-graph .* -t 1 -c 5 --filter a > 1 --control" },
	{ "-p 1 -e sched:sched_switch", "-m \\d+ -e sched:sched_switch --call-graph" },
	{ "-p 1 -F 9 -e sched:sched_switch", " -F 9 -e sched:sched_switch " },
	{ "-p 1 -F 9 -e 'a:b_c,cycles:u,{x,y}:S,cpu/event=1,umask=2/k' -e z/period=5/",
	  "-m \\d+ -e a:b_c,cycles/freq=9/u,{x/freq=9/,y/freq=9/}:S,cpu/event=1,umask=2,freq=9/k "
	  "-e z/period=5/ " },
	{ "-p 1 --wall",
	  "-m \\d+ -e cpu-clock/freq=999/ -e sched:sched_switch/\\S+ -e sched:sched_waking/"
	  "\\S+ --switch-events " },
	{ "-p 1 -p \"$$ $PPID\n\"", " -p 1,\\d+,\\d+ --control" },
};

TEST(options_become_perfs)
{
	given_toy_stream(PLAY);
	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
		assert_matches(
			shell_ok("fastreport record %s && tail -1 perf.words", lines[i].options),
			lines[i].words);
}

TEST(an_old_perf_is_asked_for_less)
{
	given_toy_stream("case $* in *--buildid-mmap*)\n"
			 "echo '  Error: unknown option `buildid-mmap' >&2; exit 129; esac\n" PLAY
			 "exec sleep 60");
	assert_same_text(fastreport_ok("record", "echo", "ran"), "ran\n");
	assert_matches(read_file("perf.words", NULL), " -k mono --no-buffering .* -p \\d+\n\\z");
}

TEST(a_user_who_may_not_see_the_kernel_asks_for_none_of_its_frames)
{
	given_toy_stream("case $* in *--user-callchains*) exec cat stream; esac\n"
			 "printf 'Error:\\nperf_event_paranoid setting is 2\\n' >&2; exit 255");
	fastreport_ok("record", "-p", "1");
	assert_contains(folded(), "early 3\n");
}

TEST(a_perf_that_is_fastreport_is_passed_over)
{
	given_toy_stream(PLAY);
	shell_ok("mkdir first; ln -s $(command -v fastreport) first/perf; "
		 "PATH=$PWD/first:$PATH fastreport record -a");
	assert_contains(folded(), "early 3\n");
}

static const struct {
	const char *perf, *line, *message;
	int status;
} failures[] = {
	{ ":", "PATH=/nowhere $(command -v fastreport) record -a", "apt install linux-perf", 1 },
	{ "printf 'Error:\\nperf_event_paranoid setting is 3\\n' >&2; exit 255",
	  "fastreport record true", "sudo", 1 },
	{ "printf 'Error:\\tNo permissions to read /sys/kernel/tracing' >&2; exit 129",
	  "fastreport record --wall true", "which --wall needs, are for root here; use sudo", 1 },
	{ "printf PERFILE2; kill -KILL $$", "fastreport record -a", "perf record died", 1 },
	{ ":", "fastreport record", "name what to record", 2 },
	{ ":", "fastreport record -a -o no/x", "cannot write to no/x", 1 },
	{ ":", "fastreport record -a --duration soon", "--duration needs", 2 },
	{ ":", "fastreport record -a -W", "--perf-args", 2 },
	{ ":", "fastreport record -a --perf-args='-o x'", "give -o to fastreport", 2 },
	{ ":", "fastreport record -a --perf-args=\"'\"", "quote", 2 },
	{ ":", "fastreport record -a --perf-args='-qo x'", "give -o to fastreport", 2 },
	{ ":", "fastreport record --perf-args=ls true", "the command goes after --", 2 },
	{ "echo Failed to initialize parallel data streaming masks >&2; exit 1",
	  "fastreport record -C 7777", "lacks some of the CPUs 7777", 1 },
	{ ":", "fastreport record --perf-args=-a true", "give -a to fastreport", 2 },
	{ ":", "fastreport record --perf-args=--aio=2 true", "run perf record itself", 2 },
	{ ":", "fastreport record -p 1 --jit", "--jit is for a command", 2 },
};

TEST_EACH(a_failure_says_what_to_do, failures)
{
	given_fake_perf(failures[_i].perf);
	struct outcome outcome = shell("%s", failures[_i].line);
	ck_assert_int_eq(outcome.status, failures[_i].status);
	assert_contains(outcome.err, failures[_i].message);
	ck_assert(!g_file_test("perf.data", G_FILE_TEST_EXISTS));
}

// It runs until its samples are in the file, below a frame that perf's usual copy would not hold.
static void compile_spinner(const char *function, const char *output)
{
	compile(.output = output,
		.text = format(
			"#include <stdlib.h>\n"
			"static volatile int sum;\n"
			"__attribute__((noinline)) void %s(void) {\n"
			"	volatile char room[20000];\n"
			"	for (int i = 0; i < 20000000; i++) sum += room[i %% 20000] = 1;\n"
			"}\n"
			"int main(void) {\n"
			"	do %s(); while (system(\"sleep 0.2; fastreport export --format "
			"folded "
			"2> /dev/null | grep -q 'main;%s '\"));\n"
			"}\n",
			function, function, function));
}

static const char *use_real_perf(int index)
{
	const char *perf = require_perf(index);
	perf_record(perf, "trial.data", "true");
	shell_ok("mkdir real; ln -s '%s' real/perf", perf);
	g_setenv("PATH", format("%s:%s", scratch_path("real"), g_getenv("PATH")), TRUE);
	return perf;
}

TEST_LOOP(a_recording_survives_a_rebuild_and_perf_reads_it, perf_count())
{
	const char *perf = use_real_perf(_i);
	compile_spinner("first", "program");
	compile_spinner("second", "next");
	shell_ok("timeout 100 fastreport record "
		 "sh -c './program; cp next program; ./program; rm next program'");
	const char *stacks = folded();
	assert_matches(stacks, "^program;_start;.*;main;first \\d+$");
	assert_matches(stacks, "^program;_start;.*;main;second \\d+$");
	// perf takes both builds for one.
	assert_matches(run_ok(perf, "script", "-F", "ip,sym", "--no-inline"),
		       " (first|second)\n.* main\n(.+\n)+.* _start\n");
}

// The kernel sees no build id in it, as in Go's programs, so the times of its file are the
// evidence.
PLAIN_TEST(a_binary_that_perf_has_cached_is_not_taken_for_changed)
{
	const char *perf = use_real_perf(0);
	compile_spinner("first", "plain");
	shell_ok("objcopy --dump-section .note.gnu.build-id=id -R .note.gnu.build-id plain bare &&"
		 "objcopy --add-section .note.gnu.build-id=id bare program &&"
		 "'%s' buildid-cache --add program && test $(stat -c %%h program) = 2 &&"
		 "timeout 100 fastreport record ./program",
		 perf);
	assert_matches(folded(), "^program;_start;.*;main;first \\d+$");
	assert_same_text(shell_ok("stat -c %%h program"), "2\n");
}

TEST_LOOP(waits_keep_their_fields_and_switches, perf_count())
{
	perf_record(use_real_perf(_i), "trial.data", "-e", "sched:sched_switch", "true");
	fastreport_ok("record", "--wall", "sleep", "0.05");
	assert_matches(fastreport_ok("script"),
		       "prev_comm=sleep .*prev_state=S .*\n(.+\n)+.*nanosleep");
	assert_matches(fastreport_ok("waits"), "sleeping.*\n.*sleep \\(thread");
}

// After its first record, if any, the thread leaves none.
TEST_LOOP(a_hang_is_watched_to_the_end, perf_count())
{
	const char *perf = use_real_perf(_i);
	perf_record(perf, "trial.data", "-e", "sched:sched_switch", "true");
	shell_ok("sleep 100 & fastreport record --wall -p $! --duration 0.3; kill $!");
	shell_ok("'%s' inject -b -i perf.data -o passed-on.data", perf);
	const char *total =
		shell_ok("fastreport --wall -i passed-on.data -q -g none -F period,pid | "
			 "awk '{ sum += $1 } END { printf \"%%.0f\", sum }'");
	ck_assert_uint_ge(g_ascii_strtoull(total, NULL, 10), 300000000);
}

// The second run takes a way through the first build that has not been unwound yet. In the second
// round, root has no right to a lease.
TEST_LOOP(a_large_binary_may_be_overwritten_in_place, 2)
{
	use_real_perf(0);
	compile(.text = "#include <stdlib.h>\n"
			"static volatile int sum;\n"
			"#define SPIN(name) __attribute__((noinline)) void name(char *again) { do "
			"for (int i = 0; i < 20000000; i++) sum += __LINE__; while "
			"(system(again)); }\n"
			"SPIN(first)\nSPIN(second)\n"
			"int main(int count, char **words) {\n"
			"	count > 2 ? second(words[1]) : first(words[1]);\n"
			"	return 0;\n"
			"}\n",
		.output = "program");
	write_text("has", "sleep 0.2; fastreport export --format folded 2>&1 | grep -q \";$1 \"");
	write_text("job", "./program 'sh has first'; : > program; mv twin program\n"
			  "./program 'sh has second' again; rm program\n");
	shell_ok(
		"truncate -s 33M program; cp program twin; %s timeout 100 fastreport record sh job",
		_i && !getuid() ? "chown 65534 program twin; setpriv --bounding-set=-lease" : "");
	assert_matches(folded(), "^program;_start;.*;main;first \\d+$");
	assert_matches(folded(), "^program;_start;.*;main;second \\d+$");
}

TEST(whole_cpus_leave_out_only_the_recorders_own_scheduling)
{
	given_toy_stream(PLAY);
	const char *words = shell_ok("fastreport record --wall -a --jobs 1 & wait; "
				     "echo ours $! perf $(cat perf.pid perf.words) | tr -s ' '");
	if (strcmp(shell_ok("readlink /proc/self/ns/pid"), "pid:[4026531836]\n") != 0) {
		assert_lacks(words, "--filter"); // Our ids are not those of the tracepoints.
		return;
	}
	assert_matches(words, "^ours (\\d+) perf (\\d+) .*sched_switch\\S+ --filter "
			      "\\(prev_pid != \\2 && \\(prev_pid < \\1 .*\\|\\| "
			      "\\(next_pid != 0 && next_pid != \\2 && .*"
			      "sched_waking\\S+ --filter pid != \\2 && \\(pid < \\1 ");
}
