#include "cli/recorder/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/threads/deadline.h"
#include "cli/recorder/limits.h"

#define LEAST_BUFFER_BYTES (256 << 10) // A few samples.
#define PATIENCE INT64_C(3000000)      // Both in microseconds.
#define TURN 5000
#define MOST_MESSAGE_BYTES 4096
#define MOST_MESSAGE_LINES 3

// perf needs its own standard output and error, so ours go past it under other numbers, and a shell
// puts them back for the command.
struct launch {
	pid_t parent;
	int spare[2];
	bool hides_terminal;
};

static bool is_cpu_wide(const struct recorder_request *request)
{
	return (request->all_cpus || request->cpus) && !request->pids && !request->tids;
}

// A shell takes only one digit. Those that the command is to inherit stay as they are.
static struct error *choose_spare_descriptors(int spare[2])
{
	size_t count = 0;
	for (int fd = 9; fd > STDERR_FILENO && count < 2; fd--)
		if (fcntl(fd, F_GETFD) != 0)
			spare[count++] = fd;
	return count == 2 ? NULL : error_format("two of the file descriptors 3 to 9 must be free");
}

static void add_option(GStrvBuilder *line, const char *flag, const char *value)
{
	if (value)
		g_strv_builder_add_many(line, flag, value, NULL);
}

static char **command_line(const char *perf, const struct recorder_request *request,
			   uint32_t buffer_pages, const int spare[2])
{
	g_autoptr(GStrvBuilder) line = g_strv_builder_new();
	g_autofree char *pages = g_strdup_printf("%u", buffer_pages);
	g_autofree char *frequency = g_strdup_printf(
		"%u", request->frequency ?: limits_default_frequency(is_cpu_wide(request)));
	// Without hardware counters, perf itself falls back on the CPU's clock.
	g_strv_builder_add_many(line, perf, "record", "-o", "-", "-m", pages, "-F", frequency,
				"--call-graph", "dwarf," G_STRINGIFY(STACK_COPY_BYTES), NULL);
	// Its thread for BPF programs takes a second to stop.
	if (!is_cpu_wide(request))
		g_strv_builder_add(line, "--no-bpf-event");
	for (const char *const *event = request->events; event && *event; event++)
		add_option(line, "-e", *event);
	add_option(line, "-p", request->pids);
	add_option(line, "-t", request->tids);
	add_option(line, "-C", request->cpus);
	if (request->all_cpus)
		g_strv_builder_add(line, "-a");
	if (request->more_words)
		g_strv_builder_addv(line, (const char **)request->more_words);
	if (request->command[0]) {
		g_autofree char *script = g_strdup_printf("exec \"$@\" >&%d 2>&%d %d>&- %d>&-",
							  spare[0], spare[1], spare[0], spare[1]);
		g_strv_builder_add_many(line, "--", "/bin/sh", "-c", script, "sh", NULL);
		g_strv_builder_addv(line, (const char **)request->command);
	}
	return g_strv_builder_end(line);
}

// Between fork and exec.
static void prepare_child(void *context)
{
	const struct launch *launch = context;
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != launch->parent)
		_exit(1);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
}

// For the caller to close.
static int stream_for_command(const struct launch *launch, int fd)
{
	int copy = launch->hides_terminal && isatty(fd) ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 3);
	return copy < 0 ? open("/dev/null", O_RDWR | O_CLOEXEC) : copy;
}

static struct error *spawn(char **line, struct launch *launch, struct recorder *ret)
{
	ret->messages = memfd_create("perf's messages", MFD_CLOEXEC);
	if (ret->messages < 0)
		return error_wrap(error_from_errno(errno), "cannot run perf");
	int streams[3];
	for (int fd = 0; fd < 3; fd++)
		streams[fd] = stream_for_command(launch, fd);
	g_autoptr(GError) failure = NULL;
	g_spawn_async_with_pipes_and_fds(
		NULL, (const char *const *)line, NULL,
		G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CLOEXEC_PIPES,
		prepare_child, launch, streams[STDIN_FILENO], -1, ret->messages,
		&streams[STDOUT_FILENO], launch->spare, 2, &ret->pid, NULL, &ret->records, NULL,
		&failure);
	for (int fd = 0; fd < 3; fd++)
		close(streams[fd]);
	if (failure)
		close(ret->messages);
	return failure ? error_format("cannot run perf: %s", failure->message) : NULL;
}

// perf writes nothing until it has its events and buffers.
static bool has_begun(const struct recorder *recorder)
{
	struct pollfd records = { recorder->records, .events = POLLIN };
	TEMP_FAILURE_RETRY(poll(&records, 1, -1));
	return records.revents & POLLIN;
}

// perf cannot end its command while it waits for room in the pipe.
static void drop_records(int fd, int64_t deadline)
{
	struct pollfd records = { fd, .events = POLLIN };
	char bytes[1 << 16];
	while (!deadline_has_passed(deadline) &&
	       TEMP_FAILURE_RETRY(poll(&records, 1, deadline_milliseconds_left(deadline))) > 0 &&
	       read(fd, bytes, sizeof(bytes)) > 0)
		continue;
}

// Returns its status, as from wait(), and what it has said, for g_free().
static int reap(struct recorder *recorder, char **messages)
{
	int64_t deadline = g_get_monotonic_time() + PATIENCE;
	drop_records(recorder->records, deadline);
	close(recorder->records);
	int status = 0;
	while (waitpid(recorder->pid, &status, WNOHANG) == 0) {
		if (deadline_has_passed(deadline))
			kill(recorder->pid, SIGKILL);
		g_usleep(TURN);
	}
	*messages = g_malloc0(MOST_MESSAGE_BYTES + 1);
	G_GNUC_UNUSED ssize_t size = pread(recorder->messages, *messages, MOST_MESSAGE_BYTES, 0);
	close(recorder->messages);
	return status;
}

// Its first words on the matter, without the warnings and the usage text around them.
static struct error *quote_failure(const char *messages)
{
	const char *error = strstr(messages, "Error:");
	g_auto(GStrv) lines = g_strsplit(error ? error + strlen("Error:") : messages, "\n", 0);
	g_autoptr(GString) text = g_string_new(NULL);
	for (size_t i = 0, count = 0; lines[i] && count < MOST_MESSAGE_LINES; i++) {
		if (g_str_has_prefix(g_strstrip(lines[i]), "Usage:"))
			break;
		if (*lines[i] && !g_str_has_prefix(lines[i], "callchain: "))
			g_string_append_printf(text, "%s%s", count++ ? " " : "", lines[i]);
	}
	return error_format("perf record failed%s%s", text->len ? ": " : "", text->str);
}

static struct error *explain_failure(const struct recorder_request *request, const char *messages)
{
	const char *error = strstr(messages, "Error:") ?: messages;
	if (strstr(error, "perf_event_paranoid") || strstr(error, "No permission"))
		return limits_explain_denial(is_cpu_wide(request));
	if (strstr(messages, "error mapping pages"))
		return error_format(
			"perf may not lock memory for its buffers; raise 'ulimit -l', or "
			"run 'sudo sysctl kernel.perf_event_mlock_kb=16384'");
	return quote_failure(messages);
}

static struct error *find_programs(const struct recorder_request *request, char **perf)
{
	const char *name = request->command[0];
	g_autofree char *program = name ? g_find_program_in_path(name) : NULL;
	if (name && !program)
		return error_format("cannot run %s: there is no such program", name);
	*perf = g_find_program_in_path("perf");
	if (!*perf)
		return error_format(
			"perf does the recording, and is not on PATH; install it with 'sudo apt "
			"install linux-perf' on Debian, 'sudo apt install linux-tools-$(uname -r)' "
			"on Ubuntu, or 'sudo dnf install perf' on Fedora and RHEL");
	return NULL;
}

struct error *recorder_start(const struct recorder_request *request, struct recorder *ret)
{
	g_autofree char *perf = NULL;
	struct launch launch = { getpid(), .hides_terminal = request->keeps_command_off_terminal };
	struct error *err = find_programs(request, &perf) ?: choose_spare_descriptors(launch.spare);
	// The user's other recordings take from the same allowance, by how much we cannot see.
	for (uint32_t pages = limits_buffer_pages(); !err; pages /= 2) {
		g_auto(GStrv) line = command_line(perf, request, pages, launch.spare);
		err = spawn(line, &launch, ret);
		if (err || has_begun(ret))
			break;
		g_autofree char *messages = NULL;
		reap(ret, &messages);
		bool wants_less = strstr(messages, "error mapping pages") ||
				  strstr(messages, "failed to mmap");
		if (!wants_less || (size_t)pages * getpagesize() <= LEAST_BUFFER_BYTES)
			err = explain_failure(request, messages);
	}
	return err;
}

void recorder_stop(const struct recorder *recorder)
{
	kill(recorder->pid, SIGTERM);
}

struct error *recorder_finish(struct recorder *recorder, int *status)
{
	g_autofree char *messages = NULL;
	int outcome = reap(recorder, &messages);
	*status = WIFSIGNALED(outcome) ? 128 + WTERMSIG(outcome) : WEXITSTATUS(outcome);
	// perf passes the command's status on as its own, but only after this line.
	bool has_failed = WIFEXITED(outcome) && *status && !strstr(messages, "Woken up");
	return has_failed ? quote_failure(messages) : NULL;
}
