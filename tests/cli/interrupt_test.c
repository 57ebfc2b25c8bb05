// Ctrl-C during a piped recording: the first ends the input, and the second quits.
#include <signal.h>

#include "support/toy.h"

// Runs fastreport on a pipe that has had `first` and stays open as descriptor 3, interrupts it once
// it has read all that, and goes on with `then`, in which $pid is fastreport's.
static struct outcome interrupt(const char *then)
{
	given_toy_file("app", "main", "early", "late");
	given_toy_samples(.count = 3, .stack = "main;early");
	given_round();
	// More than a pipe holds, so the reader has begun once it is written.
	static const uint8_t filler[60000];
	for (int i = 0; i < 20; i++)
		given_record(.type = PERF_RECORD_TEXT_POKE, .body = filler, .size = sizeof(filler));
	size_t first_size, size;
	read_file(write_recording(.path = "first", .pipe = true), &first_size);
	given_toy_samples(.count = 2, .stack = "main;late");
	const char *whole = read_file(write_recording(.pipe = true), &size);
	write_file("rest", whole + first_size, size - first_size);
	return shell("mkfifo pipe; env --default-signal fastreport export --format folded -i - "
		     "< pipe 2> said & pid=$!; exec 3> pipe; cat first >&3; kill -INT $pid; "
		     "until [ -s said ]; do sleep 0.01; done; %s; wait $pid; status=$?; "
		     "cat said >&2; exit $status",
		     then);
}

TEST(what_the_writer_still_holds_is_counted)
{
	struct outcome outcome = interrupt("cat rest >&3; exec 3>&-");
	ck_assert_int_eq(outcome.status, 0);
	assert_matches(outcome.out, "main;early 3\n.*main;late 2\n");
	assert_contains(outcome.err, "interrupt again to quit");
}

TEST(a_writer_that_stays_is_not_waited_for)
{
	struct outcome outcome = interrupt(":");
	ck_assert_int_eq(outcome.status, 0);
	assert_contains(outcome.out, "main;early 3\n");
	assert_lacks(outcome.err, "damaged");
}

TEST(a_second_interrupt_quits)
{
	// A record that never ends keeps the input open meanwhile.
	struct outcome outcome = interrupt("printf '\\24\\0\\0\\0\\0\\0\\0\\377' >&3; "
					   "while kill -INT $pid && printf x >&3; do sleep 0.02; "
					   "done 2> /dev/null & true");
	ck_assert_int_eq(outcome.status, 128 + SIGINT);
	assert_same_text(outcome.out, "");
}
