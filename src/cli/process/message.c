#include "cli/process/message.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/text.h"

static bool quiet, crossed_threshold;
static char *last_line;
static int passed_status;

void message_print(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *printable = text_printable(text);
	fprintf(stderr, "fastreport: %s\n", printable);
}

void message_set_quiet(bool is_quiet)
{
	quiet = is_quiet;
}

bool message_is_quiet(void)
{
	return quiet;
}

void message_note_threshold(void)
{
	crossed_threshold = true;
}

void message_set_last_line(char *line)
{
	last_line = line;
}

void message_pass_status(int status)
{
	passed_status = status;
}

static enum exit_status succeed(void)
{
	if (last_line)
		message_print("%s", last_line);
	// A calling shell stops its script only for a death by this signal.
	if (WIFSIGNALED(passed_status) && WTERMSIG(passed_status) == SIGINT) {
		signal(SIGINT, SIG_DFL);
		raise(SIGINT);
	}
	if (passed_status)
		return WIFSIGNALED(passed_status) ? 128 + WTERMSIG(passed_status)
						  : WEXITSTATUS(passed_status);
	return crossed_threshold ? EXIT_STATUS_THRESHOLD : EXIT_STATUS_DONE;
}

enum exit_status message_conclude(struct error *error)
{
	SCOPED(error_destroy) struct error *err = error;
	if ((fflush(stdout) != 0 || ferror(stdout)) && !err)
		err = error_wrap(error_from_errno(errno), "cannot write to standard output");
	if (!err || err->kind == ERROR_OUTPUT_CLOSED)
		return succeed();
	message_print("%s", err->message);
	return err->kind == ERROR_USAGE ? EXIT_STATUS_USAGE : EXIT_STATUS_FAILED;
}
