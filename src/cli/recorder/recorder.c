#include "cli/recorder/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/threads/deadline.h"
#include "cli/process/real_perf.h"
#include "cli/recorder/jit_settings.h"
#include "cli/recorder/limits.h"
#include "cli/recorder/own_threads.h"
#include "cli/recorder/perf_failure.h"

// All in microseconds.
#define PING_INTERVAL 20000
#define TIME_TO_GET_READY 500000 // For a perf that cannot tell us.
#define PATIENCE INT64_C(3000000)
#define TURN 1000

#define MOST_MESSAGE_BYTES 4096

struct launch {
	pid_t parent;
	char **words;
};

// Between fork and exec.
static void prepare_perf(void *data)
{
	const struct launch *launch = data;
	own_threads_fill_in(launch->words, getpid());
	setpgid(0, 0);
	signal(SIGTERM, SIG_DFL);
	child_prepare(launch->parent);
}

static void close_if_open(int fd)
{
	if (fd >= 0)
		close(fd);
}

static void close_channels(const struct recorder *recorder)
{
	close_if_open(recorder->messages);
	close_if_open(recorder->pings);
	close_if_open(recorder->pongs);
}

static struct error *spawn(GStrvBuilder *line, bool takes_pings, struct recorder *recorder)
{
	int pings[2] = { -1, -1 }, pongs[2] = { -1, -1 };
	g_autoptr(GError) failure = NULL;
	recorder->messages = memfd_create("perf's messages", MFD_CLOEXEC);
	if (recorder->messages < 0)
		return error_wrap(error_from_errno(errno), "cannot run perf");
	if (takes_pings && g_unix_open_pipe(pings, FD_CLOEXEC, &failure) &&
	    g_unix_open_pipe(pongs, FD_CLOEXEC, &failure)) {
		g_autofree char *control = g_strdup_printf("fd:%d,%d", pings[0], pongs[1]);
		g_strv_builder_add_many(line, "--control", control, NULL);
	}
	g_auto(GStrv) words = g_strv_builder_end(line);
	const int passed[] = { pings[0], pongs[1] };
	struct launch launch = { getpid(), words };
	if (!failure)
		g_spawn_async_with_pipes_and_fds(
			NULL, (const char *const *)words, NULL,
			G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
				G_SPAWN_CLOEXEC_PIPES,
			prepare_perf, &launch, -1, -1, recorder->messages, passed, passed,
			takes_pings ? 2 : 0, &recorder->pid, NULL, &recorder->records, NULL,
			&failure);
	close_if_open(pings[0]);
	close_if_open(pongs[1]);
	recorder->pings = pings[1];
	recorder->pongs = pongs[0];
	if (failure)
		close_channels(recorder);
	return failure ? error_format("cannot run perf: %s", failure->message) : NULL;
}

// perf writes nothing until it has its events and buffers.
static bool has_begun(const struct recorder *recorder)
{
	struct pollfd records = { recorder->records, .events = POLLIN };
	TEMP_FAILURE_RETRY(poll(&records, 1, -1));
	return records.revents & POLLIN;
}

// perf cannot end while it waits for room in the pipe.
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
	while (!child_has_ended(recorder->pid) && !deadline_has_passed(deadline))
		g_usleep(TURN);
	pid_t pid = recorder->pid;
	bool lingers = !child_has_ended(pid);
	int status = 0;
	recorder->pid = 0;
	kill(pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	*messages = g_malloc0(MOST_MESSAGE_BYTES + 1);
	G_GNUC_UNUSED ssize_t size = pread(recorder->messages, *messages, MOST_MESSAGE_BYTES, 0);
	close_channels(recorder);
	return lingers ? 0 : status;
}

static bool is_recording(const struct recorder *recorder)
{
	return !recorder->is_stopping && !child_has_ended(recorder->pid);
}

// The reader waits for the pipe's end. perf may take any time while it still has records for it.
static void see_perf_out(struct recorder *recorder)
{
	int64_t deadline = g_get_monotonic_time() + PATIENCE;
	while (!recorder->is_finishing && !child_has_ended(recorder->pid)) {
		struct pollfd records = { recorder->records, .events = POLLIN };
		if (poll(&records, 1, 0) > 0) {
			deadline = g_get_monotonic_time() + PATIENCE;
		} else if (deadline_has_passed(deadline)) {
			recorder->had_to_kill = kill(recorder->pid, SIGKILL) == 0;
			return;
		}
		g_usleep(TURN);
	}
}

// Waking up, perf empties its buffers and ends a round. It answers only once its events are on.
static void ping(const struct recorder *recorder)
{
	G_GNUC_UNUSED ssize_t written = write(recorder->pings, "ping\n", strlen("ping\n"));
}

static bool takes_pong(const struct recorder *recorder, int milliseconds)
{
	struct pollfd pongs = { recorder->pongs, .events = POLLIN };
	char answer[16];
	return poll(&pongs, 1, milliseconds) > 0 && read(pongs.fd, answer, sizeof(answer)) > 0;
}

static bool becomes_ready(const struct recorder *recorder)
{
	if (recorder->pings < 0) {
		g_usleep(TIME_TO_GET_READY);
		return is_recording(recorder);
	}
	ping(recorder);
	while (!takes_pong(recorder, PING_INTERVAL / 1000))
		if (recorder->has_sent_header || !is_recording(recorder))
			return is_recording(recorder);
	ping(recorder);
	return true;
}

static uint64_t monotonic_ns(void)
{
	return (uint64_t)g_get_monotonic_time() * 1000;
}

static void keep_pinging(struct recorder *recorder)
{
	// Without pings, the user switches the events on and off.
	recorder->ready_ns = recorder->pings >= 0 ? monotonic_ns() : 0;
	workload_release(&recorder->workload);
	int64_t end =
		recorder->duration ? g_get_monotonic_time() + recorder->duration : NO_DEADLINE;
	while (is_recording(recorder)) {
		if (recorder->workload.pid && child_has_ended(recorder->workload.pid))
			break;
		if ((recorder->ran_out_of_time = deadline_has_passed(end)))
			break;
		g_usleep(PING_INTERVAL);
		if (takes_pong(recorder, 0))
			ping(recorder);
	}
}

static void *mind(void *recorder)
{
	if (becomes_ready(recorder))
		keep_pinging(recorder);
	recorder_stop(recorder);
	see_perf_out(recorder);
	return NULL;
}

static struct error *start_perf(const char *perf, const struct recorder_request *request,
				struct perf_abilities *abilities, struct recorder *recorder)
{
	g_autofree char *command_pid = g_strdup_printf("%d", recorder->workload.pid);
	for (;;) {
		g_autoptr(GStrvBuilder) line = perf_words(perf, request, *abilities);
		if (recorder_request_watches_command(request))
			g_strv_builder_add_many(line, "-p", command_pid, NULL);
		struct error *err = spawn(line, abilities->takes_pings, recorder);
		if (err || has_begun(recorder))
			return err;
		g_autofree char *messages = NULL;
		reap(recorder, &messages);
		if (!perf_failure_lowers(messages, abilities))
			return perf_failure_explain(request, messages);
	}
}

struct error *recorder_start(const struct recorder_request *request, struct recorder *ret)
{
	*ret = (struct recorder){ .duration = request->duration };
	signal(SIGCHLD, SIG_DFL); // If it is ignored, there is no status to wait for.
	struct perf_abilities abilities = {
		.buffer_pages = limits_buffer_pages(request->watches_waits &&
						    recorder_request_is_cpu_wide(request)),
		.has_build_ids = true,
		.omits_our_threads = recorder_request_is_cpu_wide(request),
		// The user needs the channel, or perf would not answer before a delay is over.
		.takes_pings = !perf_words_have(request->more_words, 0, "--control") &&
			       !perf_words_have(request->more_words, 'D', "--delay"),
	};
	g_autofree char *perf = NULL;
	struct error *err = real_perf_find(&perf);
	if (!err && request->command[0])
		err = workload_start(request->command, request->environment, request->streams,
				     &ret->workload);
	err = err ?: start_perf(perf, request, &abilities, ret);
	if (err) {
		workload_wait(&ret->workload);
		return err;
	}
	abilities.omits_our_threads = false;
	g_autoptr(GStrvBuilder) line = perf_words(perf, request, abilities);
	if (request->command[0])
		g_strv_builder_add(line, "--");
	if (request->command[0] && request->environment)
		jit_settings_add_words(line);
	g_strv_builder_addv(line, (const char **)request->command);
	ret->command_line = g_strv_builder_end(line);
	ret->minder = g_thread_new("minder", mind, ret);
	return NULL;
}

void recorder_note_header(struct recorder *recorder)
{
	recorder->has_sent_header = true;
}

void recorder_stop(struct recorder *recorder)
{
	if (!atomic_exchange(&recorder->is_stopping, true))
		recorder->stopped_ns = monotonic_ns();
	if (recorder->pid)
		kill(recorder->pid, SIGTERM);
}

struct time_range recorder_watched_time(const struct recorder *recorder)
{
	struct time_range times = { recorder->ready_ns, recorder->stopped_ns };
	return times.first && times.first < times.last ? times : (struct time_range){ 0, 0 };
}

static struct error *failure_of(int status, const char *messages)
{
	// It ends by raising the signal that stopped it.
	if (WIFSIGNALED(status) && WTERMSIG(status) != SIGTERM && WTERMSIG(status) != SIGINT)
		return error_format("perf record died: %s", g_strsignal(WTERMSIG(status)));
	return WIFEXITED(status) && WEXITSTATUS(status) ? perf_failure_quote(messages) : NULL;
}

struct error *recorder_finish(struct recorder *recorder, struct error *err)
{
	recorder->is_finishing = true;
	recorder_stop(recorder);
	g_thread_join(recorder->minder);
	g_strfreev(TAKE(recorder->command_line));
	g_autofree char *messages = NULL;
	int status = reap(recorder, &messages);
	struct error *failure = recorder->had_to_kill ? NULL : failure_of(status, messages);
	error_destroy(failure ? err : NULL);
	return failure ?: err;
}
