// Without -i: a recording that is piped in is read, and any other standard input is left alone.
#include <sys/socket.h>
#include <unistd.h>

#include "support/command.h"
#include "support/given.h"

#define NOTE "no recording has come on standard input"
#define REPORT "fastreport report -s comm"

static void record(const char *name, const char *path, bool pipe)
{
	forget_recording();
	given_comm(.time = 1, .name = name);
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = format("/%s", name),
		   .build_id = "0123456789");
	given_sample(.time = 2, .ip = 0x1010);
	write_recording(.path = path, .pipe = pipe);
}

static void given_recordings(void)
{
	record("stale", "perf.data", false);
	record("fresh", "file", false);
	record("fresh", "stream", true);
}

static void assert_shows(struct outcome outcome, const char *name)
{
	ck_assert_msg(outcome.status == 0, "status %d: %s", outcome.status, outcome.err);
	assert_contains(outcome.out, name);
	assert_lacks(outcome.out, strcmp(name, "fresh") == 0 ? "stale" : "fresh");
}

static const char *const readers[] = {
	"report",
	"report -D",
	"script",
	"buildid-list",
	"export --format folded",
	"flamegraph --format svg -o -",
	"inject | fastreport script",
	"merge -o - | fastreport report",
	"diff -s comm",
};

TEST_EACH(every_subcommand_reads_a_piped_recording, readers)
{
	given_recordings();
	record("other", "perf.data.old", false);
	assert_shows(shell("cat stream | fastreport %s", readers[_i]), "fresh");
}

// The pauses are longer than the wait for an idle pipe.
static const char *const deliveries[] = {
	REPORT " < file",
	"cat file | " REPORT,
	"gzip < stream | " REPORT,
	"(printf PER; sleep 0.1; tail -c +4 stream) | " REPORT,
	"(sleep 2.5; cat stream) | " REPORT,
	"(exec 5>&1 > /dev/null; sleep 2.5; cat stream >&5) | " REPORT, // As ssh does.
	"f() { timeout 100 " REPORT "; }; (sleep 2.5; cat stream) | gzip | zcat | f",
	"echo 'sleep 2.5; cat stream' > remote; echo '" REPORT "; exit' > script; "
	"sh remote perf record -o - | gzip | sh script",
};

TEST_EACH(a_recording_is_waited_for_however_it_comes, deliveries)
{
	given_recordings();
	assert_shows(shell("%s", deliveries[_i]), "fresh");
}

TEST(a_recorder_that_fails_does_not_bring_back_perf_data)
{
	given_recordings();
	// It ends once fastreport has said that it waits.
	write_text("remote", "until grep -qs waiting said; do sleep 0.1; done");
	struct outcome outcome = shell("sh remote perf record -o - | " REPORT " 2> said");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(read_file("said", NULL), "standard input: it is empty");
}

// Each would hang if it waited for its input.
static const char *const idle_inputs[] = {
	"mkfifo fifo; " REPORT " 0<> fifo",
	"exec 3< <(exec sleep 1000 2>&-); " REPORT " <&3; kill $!",
	"(echo line; until [ -e done ]; do sleep 0.1; done) | "
	"while read -r; do " REPORT "; touch done; done",
	"true | " REPORT,
	"echo text | " REPORT,
};

TEST_EACH(without_a_recording_perf_data_is_read_with_a_word, idle_inputs)
{
	given_recordings();
	struct outcome outcome = shell("%s", idle_inputs[_i]);
	assert_shows(outcome, "stale");
	assert_contains(outcome.err, NOTE);
}

TEST(the_text_of_a_loop_is_left_alone)
{
	given_recordings();
	write_text("list", "one\nPERF\nthree\n");
	struct outcome outcome = shell("loop() { while read -r line; do echo $line; "
				       "fastreport script -F comm; done; }; "
				       "loop < list; cat list | loop");
	const char *once = "one\nstale\nPERF\nstale\nthree\nstale\n";
	assert_same_text(squeeze(outcome.out), format("%s%s", once, once));
	assert_lacks(outcome.err, NOTE);
}

TEST(what_names_its_input_does_not_look_at_the_pipe)
{
	given_recordings();
	shell_ok("cat stream | { fastreport merge perf.data -o saved; fastreport diff saved saved; "
		 "fastreport report -i saved; cmp - stream; } > out; ! grep fresh out");
}

// perf.data is a named pipe here, which holds fastreport up until the other recording has come.
TEST(a_recording_that_comes_too_late_is_an_error)
{
	given_recordings();
	shell_ok("mv perf.data old; mkfifo perf.data fifo");
	struct outcome outcome = shell("exec 3<> fifo; fastreport inject -o out <&3 & "
				       "exec 4> perf.data; cat stream >&3; cat old >&4; exec 4>&-; "
				       "wait $!");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "use -i - to wait");
	shell_ok("test ! -e out");
}

TEST(a_socket_is_like_a_pipe)
{
	given_recordings();
	int ends[2];
	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	// It leaves the descriptors open, which shell() does not.
	const char *line = format("exec " REPORT " <&%d > out 2> said", ends[0]);
	const char *const argv[] = { "bash", "-c", line, NULL };
	for (int has_recording = 0; has_recording < 2; has_recording++) {
		if (has_recording) {
			size_t size;
			const char *stream = read_file("stream", &size);
			ck_assert_int_eq(write(ends[1], stream, size), (ssize_t)size);
			close(ends[1]);
		}
		int status;
		ck_assert(g_spawn_sync(NULL, (char **)argv, NULL,
				       G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL,
				       NULL, NULL, NULL, &status, NULL));
		assert_shows((struct outcome){ status, read_file("out", NULL),
					       .err = read_file("said", NULL) },
			     has_recording ? "fresh" : "stale");
	}
}
