// `sched` on real recordings, beside perf.
#include <sched.h>
#include <unistd.h>

#include "support/command.h"

#define SWITCHES "sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new"
// Each line's time, CPU, wait and run.
#define LENGTHS "awk '$3 ~ /^%s\\[/ && $4 != \"-\" { print $1, $2, $4, $6 }'"

static const char napper[] = "#include <unistd.h>\n"
			     "__attribute__((noinline)) void nap(void) { usleep(20000); }\n"
			     "int main(void) { for (int i = 0; i < 8; i++) nap(); }\n";

// Its CPU is kept busy, as some virtual machines do not report a switch from idle. Only its first
// lines count: perf forgets a thread at its EXIT record.
TEST_LOOP(lines_and_headings_are_those_of_perf, UNLESS_SANITIZED(perf_count()))
{
	const char *perf = require_perf(_i);
	const char *name = format("nap%d", getpid()); // Other tests' programs are recorded too.
	compile(.text = napper, .output = name);
	perf_record(perf, "perf.data", "-a", "-e", SWITCHES, "--", "taskset", "-c",
		    format("%d", sched_getcpu()), "sh", "-c",
		    format("while :; do :; done & ./%s; kill $!", name));
	const char *ours =
		shell_ok("fastreport sched timehist | " LENGTHS " | sed -n '1,3p'", name);
	ck_assert_uint_eq(count_occurrences(ours, "\n"), 3);
	const char *theirs = shell_ok("%s sched timehist | " LENGTHS, perf, name);
	for (const char *const *line = split_lines(ours); *line; line++)
		assert_contains(theirs, *line);
	assert_same_text(shell_ok("fastreport sched timehist --state | sed -n '1,3s, *$,,p'"),
			 shell_ok("%s sched timehist --state | sed -n '1,3s, *$,,p'", perf));
}

PLAIN_TEST(a_recording_of_one_program_gives_its_sleeps_and_their_stacks)
{
	perf_record(require_perf(0), "perf.data", "-e", "cpu-clock/freq=999/", "-e", SWITCHES,
		    "--switch-events", "--call-graph", "dwarf", "--",
		    compile(.text = napper, .flags = "-O0 -g", .output = "napper"));
	// The wait on a line is the one that the line before began. A thread that is held up once
	// its timer runs sleeps for less.
	ck_assert_str_eq(shell_ok("fastreport sched timehist --state --max-stack 30 | awk '"
				  "slept && $4 >= 19 { count++ } "
				  "{ slept = $7 == \"S\" && / <- nap <- main / } "
				  "END { print (count >= 4) }'"),
			 "1\n");
	assert_matches(fastreport_ok("sched", "latency"), "^  napper:\\d+ ");
}

TEST_LOOP(a_recording_of_one_cpu_is_known_as_that, UNLESS_SANITIZED(perf_count()))
{
	const char *cpu = format("%d", sched_getcpu());
	perf_record(require_perf(_i), "perf.data", "-C", cpu, "-e", SWITCHES, "--", "taskset", "-c",
		    cpu, "sleep", "0.01");
	ck_assert_uint_eq(count_occurrences(fastreport("sched", "latency").err, "only some CPUs"),
			  sysconf(_SC_NPROCESSORS_ONLN) > 1);
}
