// What a run says when files are there, but are slow to come or cannot be opened.
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/given.h"
#include "support/names.h"

#define SOURCE                                                                                     \
	"static inline int twice(volatile int *x) { return *x + *x; }\n"                           \
	"int work(int *x) { return twice(x); }\n"

static void record_library(const char *flags)
{
	const char *path =
		compile(.text = SOURCE, .output = "lib.so",
			.flags = format("-O2 -g -shared -fPIC -Wl,--build-id %s", flags));
	given_mmap(.start = 0x10000, .size = 0x10000, .path = path, .build_id = build_id_of(path));
	given_sample(.time = 1, .ip = 0x10000 + offset_of_symbol(path, "work"));
	write_recording();
}

TEST(a_lack_of_descriptors_is_not_blamed_on_the_files)
{
	record_library("-gsplit-dwarf");
	unsigned hindered = 0;
	for (int limit = 4; limit < 9; limit++) {
		struct outcome outcome =
			shell("prlimit --nofile=%d fastreport script -i perf.data", limit);
		if (strstr(outcome.out, "twice"))
			continue;
		hindered++;
		assert_matches(outcome.err, "Too many open files|Error 24");
		assert_lacks(outcome.err, "damaged");
		assert_lacks(outcome.err, "missing");
	}
	ck_assert_uint_gt(hindered, 0);
}

// Holds the last byte back until the client has written to the file "log".
static G_NORETURN void serve_slowly(int listener, const char *contents, size_t size)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	int client = accept(listener, NULL, NULL);
	char request[4096];
	bool is_sound =
		read(client, request, sizeof(request)) > 0 &&
		dprintf(client, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n", size) > 0 &&
		write(client, contents, size - 1) > 0;
	struct stat log = { 0 };
	for (int i = 0; i < 500 && (stat("log", &log) || !log.st_size); i++)
		g_usleep(20000);
	_exit(!is_sound || write(client, contents + size - 1, 1) != 1);
}

PLAIN_TEST(a_slow_download_is_announced_while_it_lasts)
{
	record_library("");
	const char *id = build_id_of("lib.so");
	g_autofree char *contents = NULL;
	size_t size;
	ck_assert(g_file_get_contents("lib.so", &contents, &size, NULL));
	unlink("lib.so");

	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t address_size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	ck_assert(!bind(listener, (struct sockaddr *)&address, address_size) &&
		  !listen(listener, 1) &&
		  !getsockname(listener, (struct sockaddr *)&address, &address_size));
	if (!fork())
		serve_slowly(listener, contents, size);
	close(listener);

	assert_contains(shell_ok("no_proxy=127.0.0.1 DEBUGINFOD_URLS=http://127.0.0.1:%d "
				 "DEBUGINFOD_CACHE_PATH=$PWD/cache fastreport script 2>log",
				 ntohs(address.sin_port)),
			"twice");
	// Its one stack is a function without a frame, and so is rightly called incomplete.
	ck_assert_str_eq(run_ok("grep", "-v", "chain ends early", "log"),
			 format("fastreport: downloading %s from debuginfod\n", id));
}
