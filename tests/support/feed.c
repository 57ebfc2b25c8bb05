#include "support/feed.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "support/command.h"

static int feed;
static size_t sent;

void feed_open(void)
{
	ck_assert_int_eq(mkfifo("feed", 0600), 0);
	feed = open("feed", O_RDWR | O_CLOEXEC); // Both ends, so that this does not wait.
	ck_assert_int_ge(feed, 0);
}

void feed_send(void)
{
	size_t size;
	given_round();
	const char *bytes = read_file(write_recording(.pipe = true), &size);
	ck_assert_ptr_null(write_fully(feed, bytes + sent, size - sent));
	sent = size;
}

void feed_close(void)
{
	close(feed);
}

void given_fake_perf(const char *script)
{
	const char *path = write_text(
		"bin/perf",
		format("#!/bin/sh\necho \"$*\" >> perf.words\necho $$ > perf.pid\n%s\n", script));
	ck_assert_int_eq(chmod(path, 0700), 0);
	g_setenv("PATH", format("%s:%s", scratch_path("bin"), g_getenv("PATH")), TRUE);
}

// Without its parent, nobody may reap it.
void assert_fake_perf_ends(void)
{
	shell_ok("timeout 30 sh -c 'while grep -qs \"^State:.[^Z]\" /proc/$(cat perf.pid)/status; "
		 "do sleep 0.02; done'");
}
