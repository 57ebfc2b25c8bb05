// What every subcommand that writes a file promises: the old one is safe until the new one is
// whole, and the new one is as private as its inputs.
#include <unistd.h>

#include "support/command.h"
#include "support/given.h"

static const char *const writers[] = {
	"fastreport inject",
	"fastreport merge",
	"fastreport flamegraph --format html",
	"fastreport flamegraph --format svg",
	"fastreport export --format folded",
	"fastreport export --format pprof",
	"fastreport export --format firefox",
	"fastreport export --format json",
};

static void given_samples(void)
{
	for (uint64_t i = 1; i <= 300; i++) {
		given_comm(.time = i, .name = format("t%x", g_str_hash(format("%zu", i * i))));
		given_sample(.time = i, .ip = i * i * 0x1234567);
	}
	write_recording();
	write_recording(.path = "stream", .pipe = true);
	write_text("folder/out", "");
}

// `merge` replaces only what is empty or a profile.
static void given_old_output(void)
{
	given_samples();
	shell_ok("fastreport merge perf.data --drop file -o old && cp old folder/out");
}

static void assert_only_the_old_output_is_left(void)
{
	ck_assert_str_eq(shell_ok("ls -A folder && cmp old folder/out"), "out\n");
}

TEST_EACH(strict_leaves_the_old_output, writers)
{
	given_old_output();
	shell_ok("head -c 9001 stream > cut");
	struct outcome outcome = shell("%s --strict -i cut -o folder/out", writers[_i]);
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "--strict was given");
	assert_only_the_old_output_is_left();
	shell_ok("%s -i cut -o folder/out && ! cmp -s old folder/out", writers[_i]);
}

TEST_EACH(a_full_disk_leaves_the_old_output, writers)
{
	given_old_output();
	struct outcome outcome = shell("ulimit -f 1; %s -i perf.data -o folder/out", writers[_i]);
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "cannot write to folder/out");
	assert_only_the_old_output_is_left();
}

// The output is opened before the input, and opening a named pipe waits for its other end.
TEST_EACH(a_killed_run_leaves_only_the_old_output, writers)
{
	given_old_output();
	const char *statuses = shell_ok("mkfifo fifo; for signal in TERM KILL; do "
					"%s -i fifo -o folder/out & exec 3> fifo; cat stream >&3; "
					"kill -$signal $!; wait $!; echo $?; exec 3>&-; done",
					writers[_i]);
	ck_assert_str_eq(statuses, "143\n137\n");
	assert_only_the_old_output_is_left();
}

static const char *const descriptors[] = {
	"/dev/stdout >> log",
	"/dev/stderr 2>> log",
	"/dev/fd/7 7>> log",
	"/proc/self/fd/1 >> log",
	"/proc/thread-self/fd/1 >> log",
	"folder/link >> log",
	"folder/fds/1 >> log",
	"/proc/$$/fd/9 9>&-",
};

TEST_EACH(a_name_of_a_descriptor_appends_to_its_file, descriptors)
{
	given_samples();
	shell_ok("ln -s /dev/stdout link; ln -s ../link folder/link; ln -s /dev/fd folder/fds; "
		 "echo earlier > log; exec 9>> log; fastreport export --format folded -o %s; "
		 "echo later >&9",
		 descriptors[_i]);
	assert_same_text(
		read_file("log", NULL),
		format("earlier\n%slater\n", fastreport_ok("export", "--format", "folded")));
}

TEST_EACH(dev_stdout_is_standard_output, writers)
{
	given_samples();
	shell_ok("for name in - /dev/stdout; do { echo earlier; %s -i perf.data -o $name; "
		 "echo later; } > log${name##*/}; done; cmp log- logstdout",
		 writers[_i]);
}

TEST(a_link_stays_and_its_target_is_replaced)
{
	given_samples();
	shell_ok("ln -s out folder/link; fastreport inject -o folder/link; "
		 "test -L folder/link -a -s folder/out");
}

TEST_EACH(the_output_is_no_more_readable_than_the_input, writers)
{
	given_samples();
	const char *modes = shell_ok(
		"umask 022; write() { %s -i $1 -o $2 && stat -c %%a $2; }; "
		"for mode in 600 640 666; do chmod $mode perf.data; write perf.data $mode; done; "
		"write - redirected < perf.data; cat stream | write - piped; "
		"chmod 640 folder/out; write perf.data folder/out",
		writers[_i]);
	ck_assert_str_eq(modes, "600\n640\n644\n644\n600\n640\n");
}

static const struct {
	const char *change, *command, *mode;
} privacies[] = {
	{ "true", "merge a b saved threads", "644" },
	{ "chmod 600 b", "merge a b", "600" },
	{ "chmod 640 a; chmod 604 b", "merge a b", "600" },
	{ "chmod 640 saved", "merge a saved", "640" },
	{ "chmod 600 b; printf 'a\\nb' > list", "export --format folded -i @list", "600" },
	{ "chmod 600 b", "flamegraph --format svg -i a --diff b", "600" },
	{ "chmod 600 saved", "flamegraph --format svg -i a --diff saved", "600" },
	{ "chmod 750 threads", "merge threads", "640" },
	{ "chmod 744 threads", "merge threads", "600" },
	{ "chmod 600 threads/data", "merge threads", "600" },
	{ "chmod 600 threads/data.0", "inject -i threads", "600" },
};

TEST_EACH(every_input_counts_towards_privacy, privacies)
{
	given_samples();
	shell_ok("umask 022; mkdir threads; : > threads/data.0; cat perf.data > threads/data; "
		 "cat perf.data > a; cat stream > b; fastreport merge a -o saved; %s; "
		 "fastreport %s -o out",
		 privacies[_i].change, privacies[_i].command);
	ck_assert_str_eq(shell_ok("stat --printf %%a out"), privacies[_i].mode);
}

TEST(what_one_group_may_read_is_not_given_to_another)
{
	given_samples();
	if (chown("perf.data", (uid_t)-1, getegid() + 1) != 0)
		return; // Only root is sure to have a second group.
	const char *modes =
		shell_ok("umask 022; for mode in 640 604 644; do chmod $mode perf.data; "
			 "fastreport merge perf.data -o $mode; stat -c %%a $mode; done; "
			 "chgrp --reference perf.data 644; chmod 640 644; "
			 "fastreport merge perf.data -o 644; stat -c %%a 644");
	ck_assert_str_eq(modes, "600\n600\n644\n600\n");
}
