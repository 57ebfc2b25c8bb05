// On real tracepoints, rows by fields are perf's, and --where admits what the kernel's filter does.
#include "support/command.h"

#define EVENTS "sched:sched_switch,sched:sched_waking,kmem:kmalloc"
// The order of equal shares and the widths of columns differ. perf cuts the name that its child has
// until the exec, which is seldom sampled.
#define ROWS                                                                                       \
	"| tr -s ' ' | sed 's/ $//; s/perf-ex[ec]*/perf-exec/' | grep -v '^#$\\|^# [.TE]\\|^# "    \
	".Tip\\|^$' | sort"

static const char *const flags[] = {
	"-s comm,sched:sched_waking.comm",
	"-s prev_state,target_cpu,bytes_req",
	"-s prev_state,gfp_flags --raw-trace",
	"-s %1.next_pid,switch.prev_state/raw,'waking.*'",
};

TEST_LOOP(rows_by_fields_are_those_of_perf, UNLESS_SANITIZED(perf_count()))
{
	const char *perf = require_perf(_i);
	perf_record(perf, "perf.data", "-e", EVENTS, "--", "sh", "-c", "sleep 0.01 | cat");
	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
		const char *ours = shell_ok("fastreport report -n %s " ROWS, flags[i]);
		assert_contains(ours, "sched:sched_switch");
		assert_same_text(ours, shell_ok("%s report -i perf.data --stdio -n %s " ROWS, perf,
						flags[i]));
	}
}

static const char *const conditions[] = {
	"bytes_req >= 0x100 && !(bytes_alloc & 4096) || bytes_req < 32",
	"node == -1 && bytes_req != 4096 && COMM ~ \"[l-m]?\"",
};

// Counted from 1.
static const char *rows_of_table(int number, const char *more_flags)
{
	return shell_ok("fastreport report -F sample,trace %s | awk '/^# Samples:/ { table++ } "
			"table == %d && !/^#/'",
			more_flags, number);
}

// The tracepoint is recorded twice, first through the kernel's filter.
PLAIN_TEST_EACH(where_admits_what_the_kernel_admits, conditions)
{
	perf_record(require_perf(0), "perf.data", "-e", "kmem:kmalloc", "--filter", conditions[_i],
		    "-e", "kmem:kmalloc", "--", "sh", "-c", "ls -l /usr; true");
	const char *admitted = rows_of_table(1, "");
	assert_contains(admitted, "bytes_req=");
	ck_assert_uint_lt(strlen(admitted), strlen(rows_of_table(2, "")));
	assert_same_text(rows_of_table(2, format("--where '%s'", conditions[_i])), admitted);
}
