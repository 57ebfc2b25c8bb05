#include "cli/recorder/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CANNOT_RUN 126 // As in a shell.

void reserve_standard_streams(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			return;
}

void child_prepare(pid_t parent)
{
	static const int handled[] = { SIGINT, SIGTERM, SIGHUP };
	for (size_t i = 0; i < G_N_ELEMENTS(handled); i++)
		if (signal(handled[i], SIG_DFL) == SIG_IGN) // As under nohup.
			signal(handled[i], SIG_IGN);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		_exit(CANNOT_RUN);
}

bool child_has_ended(pid_t pid)
{
	siginfo_t state = { 0 };
	return waitid(P_PID, (id_t)pid, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid;
}

static void redirect(enum workload_streams streams)
{
	if (streams == STREAMS_OUTPUT_TO_ERROR)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	for (int fd = 0; streams == STREAMS_OFF_TERMINAL && fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			dup2(open("/dev/null", O_RDWR | O_CLOEXEC), fd);
}

static G_NORETURN void run_when_released(int gate, const char *program, const char *const *words,
					 const char *const *environment)
{
	char sign;
	if (TEMP_FAILURE_RETRY(read(gate, &sign, 1)) != 1)
		_exit(CANNOT_RUN);
	execvpe(program, (char **)words, (char **)environment ?: environ);
	// Other threads of ours may have held any lock at the fork, so this takes none.
	const char *parts[] = { "fastreport: cannot run the command: ",
				strerrordesc_np(errno) ?: "", "\n" };
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, parts[i], strlen(parts[i]));
	}
	_exit(CANNOT_RUN);
}

struct error *workload_start(const char *const *words, const char *const *environment,
			     enum workload_streams streams, struct workload *ret)
{
	g_autofree char *program = g_find_program_in_path(words[0]);
	if (!program)
		return error_format("cannot run %s: %s", words[0],
				    strchr(words[0], '/') && access(words[0], F_OK) == 0
					    ? "it is not executable"
					    : "there is no such program");
	int gate[2];
	if (pipe2(gate, O_CLOEXEC) != 0)
		return error_wrap(error_from_errno(errno), "cannot run %s", words[0]);
	pid_t parent = getpid(), pid = fork();
	if (pid == 0) {
		child_prepare(parent);
		redirect(streams);
		close(gate[1]);
		run_when_released(gate[0], program, words, environment);
	}
	struct error *err = pid < 0 ? error_from_errno(errno) : NULL;
	close(gate[0]);
	if (err)
		close(gate[1]);
	else
		*ret = (struct workload){ pid, gate[1] };
	return error_wrap(err, "cannot run %s", words[0]);
}

static void close_gate(struct workload *workload)
{
	if (workload->pid && workload->gate >= 0)
		close(workload->gate);
	workload->gate = -1;
}

void workload_release(struct workload *workload)
{
	G_GNUC_UNUSED ssize_t written = workload->pid ? write(workload->gate, "", 1) : 0;
	close_gate(workload);
}

void workload_signal(const struct workload *workload, int number)
{
	if (workload->pid)
		kill(workload->pid, number);
}

int workload_wait(struct workload *workload)
{
	int status = 0;
	close_gate(workload);
	if (workload->pid)
		TEMP_FAILURE_RETRY(waitpid(workload->pid, &status, 0));
	workload->pid = 0;
	return status;
}
