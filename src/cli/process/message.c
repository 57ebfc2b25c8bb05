#include "cli/process/message.h"

#include <errno.h>
#include <stdio.h>

#include "base/text.h"

static bool quiet, crossed_threshold;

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

enum exit_status message_conclude(struct error *error)
{
	SCOPED(error_destroy) struct error *err = error;
	if ((fflush(stdout) != 0 || ferror(stdout)) && !err)
		err = error_wrap(error_from_errno(errno), "cannot write to standard output");
	if (!err || err->kind == ERROR_OUTPUT_CLOSED)
		return crossed_threshold ? EXIT_STATUS_THRESHOLD : EXIT_STATUS_DONE;
	message_print("%s", err->message);
	return err->kind == ERROR_USAGE ? EXIT_STATUS_USAGE : EXIT_STATUS_FAILED;
}
