#include "base/files/consulted_files.h"
#include "support/command.h"
#include "support/given.h"

static const char *record(const char *path, int count)
{
	forget_recording();
	for (int i = 1; i <= count; i++)
		given_sample(.time = i, .ip = 0x1000 + i % 2);
	return write_recording(.path = path);
}

PLAIN_TEST(a_killed_task_is_redone_and_the_result_is_that_of_one_machine)
{
	if (shell("PATH=$PATH:/usr/sbin; type slurmctld slurmd sinfo munged ip").status != 0)
		skip_test("Slurm is not installed");
	if (run("unshare", "--net", "--pid", "--fork", "--mount-proc", "true").status != 0)
		skip_test("namespaces are not allowed");
	record("a.data", 1);
	record("b 'c' $d.data", 2);
	record("e.data", 3);
	record("pipe.contents", 4);
	run_ok("mkfifo", "z.data");
	write_text("list", "a.data\nb 'c' $d.data\ne.data\nz.data\n");
	shell_ok("cat pipe.contents >z.data & fastreport merge @list -o expected.pb.gz");

	run_ok(source_path("tests/slurm/with-cluster.sh"),
	       source_path("tests/slurm/kill-and-resume.sh"));
	const char *first = read_file("run1.err", NULL), *second = read_file("run2.err", NULL);
	assert_contains(first, "4 tasks to read the inputs");
	assert_contains(first, "4 of 7 tasks did not finish");
	assert_contains(first, "status 1");
	assert_contains(second, "1 task to read the inputs");
	assert_contains(second, "7 of 7 tasks done");
	assert_contains(second, "status 0");
	assert_same_text(run_ok("comm", "-23", "parts.before", "parts.after"), "");
	run_ok("cmp", "all.pb.gz", "expected.pb.gz");
}

TEST(the_real_tools_are_out_of_every_other_tests_reach)
{
	for (const char *const *tool = STRINGS("sbatch", "squeue", "scancel", "srun"); *tool;
	     tool++)
		assert_contains(require_tool(*tool), "/tests/slurm/refusing/");
}

// Stand-ins that note their arguments and run each array at once.
static void given_instant_slurm(void)
{
	write_text("bin/sbatch",
		   "#!/bin/bash\n"
		   "echo \"$*\" >>\"$HOME/submitted\"\n"
		   "[[ $* =~ --array=0-([0-9]+) && $* != *--refuse*afterok* ]] || exit 1\n"
		   "for i in $(seq 0 \"${BASH_REMATCH[1]}\"); do\n"
		   "	SLURM_ARRAY_TASK_ID=$i sh \"${@: -1}\"\n"
		   "done\n"
		   "wc -l <\"$HOME/submitted\"\n");
	write_text("bin/squeue", "#!/bin/sh\n");
	write_text("bin/scancel", "#!/bin/sh\necho \"$*\" >>\"$HOME/cancelled\"\n");
	run_ok("chmod", "+x", "bin/sbatch", "bin/squeue", "bin/scancel");
	g_setenv("PATH", format("%s:%s", scratch_path("bin"), g_getenv("PATH")), true);
}

TEST(only_what_changed_is_submitted_again)
{
	given_instant_slurm();
	record("a.data", 1);
	record("b.data", 2);
	const char *command = "fastreport slurm a.data b.data -o all.pb.gz -- -p short --time=5";
	assert_contains(shell("%s", command).err, "2 tasks to read");
	assert_matches(read_file("submitted", NULL),
		       "-p short --time=5 .*--array=0-1 .*\\n.*-p short .*--dependency=afterok:1 ");

	run_ok("rm", "all.pb.gz", "submitted");
	shell_ok("%s && test -s all.pb.gz && test ! -e submitted", command);

	record("b.data", 5);
	assert_contains(shell("%s", command).err, "1 task to read");
	shell_ok("fastreport merge a.data b.data -o - | cmp - all.pb.gz");
}

TEST(the_output_and_the_work_folder_are_as_private_as_the_inputs)
{
	given_instant_slurm();
	record("a.data", 1);
	record("b.data", 2);
	const char *command = "umask 022; fastreport slurm a.data b.data -o all.pb.gz";
	shell_ok("chmod 600 ?.data; %s", command);
	ck_assert_str_eq(shell_ok("find all.pb.gz* -perm /077"), "");
	ck_assert_str_eq(shell_ok("chmod 644 a.data; chmod 640 b.data; rm all.pb.gz; %s; "
				  "stat -c %%a all.pb.gz",
				  command),
			 "640\n");
}

// Runs slurm on a.data, which is of ./app, and on b.data. Returns what it said.
static const char *rerun(const char *options)
{
	struct outcome outcome = shell("fastreport slurm a.data b.data -o all.pb.gz %s", options);
	ck_assert_int_eq(outcome.status, 0);
	return outcome.err;
}

static void given_stripped_app(void)
{
	given_instant_slurm();
	const char *app =
		compile(.text = "int named_by_debug_file(void) { return 0; }",
			.flags = "-g -shared -nostdlib -fvisibility=hidden", .output = "app");
	given_mmap(.time = 1, .start = 0x10000, .size = 0x10000, .path = app,
		   .build_id = build_id_of(app));
	given_sample(.time = 2, .ip = 0x10000 + symbol_address(app, "named_by_debug_file"));
	write_recording(.path = "a.data");
	record("b.data", 2);
	shell_ok("objcopy --only-keep-debug app hidden && strip app");
}

static const char *const ways_to_add_names[] = {
	"mkdir -p debug/.build-id/${id:0:2} && cp hidden debug/.build-id/${id:0:2}/${id:2}.debug",
	"install -D hidden .debug/.build-id/${id:0:2}/${id:2}/debug",
	"cp hidden app.debug && objcopy --add-gnu-debuglink=app.debug app",
	"mkdir -p served/buildid/$id && cp hidden served/buildid/$id/debuginfo && rm -r cache/$id",
};

TEST_EACH(a_part_is_made_again_when_its_code_gains_names, ways_to_add_names)
{
	given_stripped_app();
	run_ok("mkdir", "debug", "served");
	g_setenv("DEBUGINFOD_URLS", format("file://%s", scratch_path("served")), true);
	g_setenv("DEBUGINFOD_CACHE_PATH", scratch_path("cache"), true);
	const char *options = "--merge-options '--debug-dir debug'";
	assert_contains(rerun(options), "2 tasks to read");
	assert_lacks(fastreport_ok("report", "-i", "all.pb.gz"), "named_by_debug_file");
	assert_lacks(rerun(options), "to read");

	shell_ok("id=%s; %s", build_id_of("app"), ways_to_add_names[_i]);
	assert_contains(rerun(options), "1 task to read");
	assert_contains(fastreport_ok("report", "-i", "all.pb.gz"), "named_by_debug_file");
	assert_lacks(rerun(options), "to read");
}

TEST(a_merge_of_another_run_is_not_kept_above_a_newer_part)
{
	given_stripped_app();
	record("c.data", 3);
	rerun("c.data --fan-in 2");
	shell_ok("touch -d '1 hour ago' all.pb.gz.parts/*; cp hidden app.debug;"
		 "objcopy --add-gnu-debuglink=app.debug app");
	assert_contains(rerun("c.data"), "1 task to read");
	assert_lacks(rerun("c.data --fan-in 2"), "to read");
	assert_contains(fastreport_ok("report", "-i", "all.pb.gz"), "named_by_debug_file");
}

TEST(a_file_that_only_the_tasks_machine_has_does_not_make_a_part_stale)
{
	const char *line = format("100644 1 2 3 4\t%s", scratch_path("node/libc.so"));
	ck_assert(!consulted_file_has_changed(line, time(NULL) + 3600));
	ck_assert(consulted_file_has_changed(line, time(NULL) - 3600));
}

static const char *const throttles[] = {
	"fastreport slurm *.data -o all.pb.gz -- --array=0-99%3",
	"fastreport slurm *.data -o all.pb.gz -- --array %3 -p short",
	"fastreport slurm *.data -o all.pb.gz -- -a 1-5%7 -a%3",
	"SBATCH_ARRAY_INX=0-9%3 fastreport slurm *.data -o all.pb.gz -- --account=a%5",
};

TEST_EACH(a_users_throttle_holds_for_every_array, throttles)
{
	given_instant_slurm();
	record("a.data", 1);
	record("b.data", 2);
	shell_ok("%s", throttles[_i]);
	assert_matches(read_file("submitted", NULL), "--array=0-1%3 /.*\\n.*--array=0-0%3 --dep");
}

TEST(spare_tasks_cut_a_recording_up_and_options_reach_every_level)
{
	given_instant_slurm();
	record("a.data", 9);
	struct outcome outcome = fastreport("slurm", "a.data", "-o", "all.pb.gz", "--tasks=3",
					    "--fan-in=2", "--merge-options=--keep cpu --drop file");
	assert_contains(outcome.err, "3 tasks to read");
	shell_ok("fastreport merge a.data --keep cpu --drop file -o - | cmp - all.pb.gz");
}

TEST(what_went_wrong_in_a_task_is_told)
{
	given_instant_slurm();
	record("a.data", 1);
	write_text("bad.data", "no recording");
	struct outcome outcome = fastreport("slurm", "a.data", "bad.data", "-o", "all.pb.gz");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "cannot read bad.data");
	ck_assert(!g_file_test("all.pb.gz", G_FILE_TEST_EXISTS));

	outcome = fastreport("slurm", "a.data", "bad.data", "-o", "all.pb.gz", "--keep-going");
	ck_assert_int_eq(outcome.status, 0);
	assert_matches(outcome.err, "warning: cannot read bad.data.*left out");
	shell_ok("fastreport merge a.data -o - | cmp - all.pb.gz");

	assert_contains(fastreport("slurm", "a.data", "-o", "x", "--", "--refuse").err,
			"sbatch failed");
	assert_matches(read_file("cancelled", NULL), "^[0-9]+$");
	assert_contains(fastreport("slurm", "a.data", "all.pb.gz", "-o", "all.pb.gz").err,
			"would replace");
	assert_contains(fastreport("slurm", "gone.data", "-o", "x").err, "cannot read gone.data");
}

// Runs the manual's own commands, with two ranks that each record a program of their own name.
PLAIN_TEST(the_recipes_for_mpi_ranks_work)
{
	const char *perf = require_perf(0);
	perf_record(perf, "trial.data", "-e", "cpu-clock", "true");
	given_instant_slurm();
	write_text("bin/srun", "#!/bin/sh\nSLURM_PROCID=0 \"$@\" && SLURM_PROCID=1 \"$@\"\n");
	write_text("bin/perf", format("#!/bin/sh\nshift\nexec '%s' record -e cpu-clock -F 1000 -B "
				      "--no-bpf-event \"$@\"\n",
				      perf));
	write_text("solver", "#!/bin/bash\nprintf \"solver$SLURM_PROCID\" >/proc/$$/comm\nfor ((i "
			     "= 0; i < 20000; i++)); do :; done\n");
	run_ok("chmod", "+x", "bin/srun", "bin/perf", "solver");
	g_auto(GStrv) blocks =
		g_regex_split_simple("```(?:sh)?",
				     strstr(read_file(source_path("docs/clusters.md"), NULL),
					    "## One recording per MPI rank"),
				     0, 0);
	ck_assert_uint_eq(g_strv_length(blocks), 5);
	for (int i = 1; i < 5; i += 2) {
		shell_ok("set -e; mkdir node%d; export TMPDIR=$PWD/node%d\n%s", i, i, blocks[i]);
		const char *rows = fastreport_ok("report", "-i", "all.pb.gz", "-s", "file,comm");
		assert_matches(rows, "rank0.data +solver0");
		assert_matches(rows, "rank1.data +solver1");
		shell_ok("rm -f all.pb.gz rank?.data");
	}
}

TEST(jobs_keep_to_the_allocation)
{
	record("perf.data", 1);
	assert_contains(shell("SLURM_CPUS_PER_TASK=1 fastreport report --timings").err,
			"with --jobs 1\n");
}
