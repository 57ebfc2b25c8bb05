#include "ingest/format/format_trial.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ingest/format/format_spelling.h"

#define MOST_CHILDREN 16
#define MOST_CPU_SECONDS 2

struct tep_event *format_parse(struct tep_handle *tep, const struct trace_format *format)
{
	struct tep_event *parsed = tep_find_event(tep, (int)format->id);
	if (parsed)
		return parsed;
	g_autoptr(GString) text = format_respell(format->text);
	tep_parse_format(tep, &parsed, text->str, text->len, format->system);
	return parsed;
}

// The verdict is always the one that would hold if the next step crashed.
static void try_format(struct tep_handle *tep, const struct trace_format *format,
		       volatile enum format_verdict *verdict)
{
	*verdict = FORMAT_UNUSABLE;
	if (format_parse(tep, format))
		*verdict = FORMAT_SOUND;
}

// If it dies, it does so silently, and leaves no core file.
G_NORETURN static void be_child(const struct event_list *events, struct tep_handle *tep,
				enum format_verdict *verdicts)
{
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, SIG_DFL);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	prctl(PR_SET_DUMPABLE, 0);
	setrlimit(RLIMIT_CPU, &(struct rlimit){ MOST_CPU_SECONDS, MOST_CPU_SECONDS });
	for (size_t i = 0; i < events->all.count; i++)
		if (events->all.items[i].trace_format && verdicts[i] == FORMAT_UNTRIED)
			try_format(tep, events->all.items[i].trace_format, &verdicts[i]);
	_exit(0);
}

static bool child_survives(const struct event_list *events, struct tep_handle *tep,
			   enum format_verdict *verdicts)
{
	pid_t child = fork();
	if (child < 0)
		g_error("cannot start a process: %s", g_strerror(errno));
	if (!child)
		be_child(events, tep, verdicts);
	int status = -1;
	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	return status == 0;
}

void format_trial_run(const struct event_list *events, struct tep_handle *tep)
{
	size_t size = events->all.count * sizeof(enum format_verdict);
	enum format_verdict *verdicts =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (verdicts == MAP_FAILED)
		g_error("failed to allocate shared memory");
	for (int tried = 0; tried < MOST_CHILDREN && !child_survives(events, tep, verdicts);
	     tried++)
		;
	for (size_t i = 0; i < events->all.count; i++)
		if (events->all.items[i].trace_format)
			events->all.items[i].trace_format->verdict = verdicts[i] ?: FORMAT_UNUSABLE;
	munmap(verdicts, size);
}
