// On a real recording, each filter that perf has gives perf's rows.
#include "support/command.h"

static void record_workload(void)
{
	compile(.source = "callback.c", .output = "callback");
	compile(.source = "threads.c", .flags = "-O2 -g -pthread", .output = "threads");
	// perf notes the first and last time, for percentages, only as it gathers build ids.
	for (int i = 0; i < perf_count(); i++)
		perf_record(require_perf(i), format("%d.data", i), "-e", "cpu-clock:u",
			    "--sample-cpu", "--no-buildid-mmap", "--", "sh", "-c",
			    "./callback 40 & ./threads 15; wait");
}

// They may use the fields of a sample from the middle of the recording. perf filters rows, by
// their first sample, so each needs the sort key that it filters on.
static const char *const filters[] = {
	"--comms worker-1,callback",
	"--comms worker-2",
	"--pid $pid -s pid,comm",
	"--tid $tid -s pid,comm",
	"--dsos threads,absent",
	"--symbols leaf,compare -s comm,sym",
	"--cpu $cpu",
	"--time $time,",
	"--time ,$time",
	"--time 10%/1,20%/3",
	"--time 0%-5%,25%-75%", // The workload may have had no CPU in the middle.
	"--comms worker-1,worker-3 --percentage relative",
	"--comms worker-1,worker-3 --percentage absolute",
};

// The name in a thread's cell is cut off: perf shows the last one, even for earlier samples.
static const char *rows_of(const char *program, const char *recording, const char *filter)
{
	return squeeze(shell_ok("read pid tid cpu time < <(fastreport script -i %s -c worker-1 -F "
				"pid,tid,cpu,time --ns"
				" | sed -n '5{s/[][/:]/ /g; s/ 00*\\([0-9]\\) / \\1 /; p}');"
				"%s report -i %s --stdio -q -n --show-total-period -s comm,dso %s"
				" | sed 's/\\([0-9]\\):[^ ]*/\\1/' | sort",
				recording, program, recording, filter));
}

TEST_LOOP(filtered_rows_equal_perfs, (int)G_N_ELEMENTS(filters) * perf_count())
{
	int index = _i / (int)G_N_ELEMENTS(filters);
	const char *perf = require_perf(index), *filter = filters[_i % G_N_ELEMENTS(filters)];
	const char *recording =
		format("%s/%d.data", shared_fixture("filtered-workload", record_workload), index);
	const char *expected = rows_of(perf, recording, filter);
	assert_contains(expected, "%");
	assert_same_text(rows_of("fastreport", recording, filter), expected);
}
