#include "base/error.h"

#include <errno.h>

#define FORMAT_ARGUMENTS(format)                                                                   \
	({                                                                                         \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		char *text = g_strdup_vprintf(format, arguments);                                  \
		va_end(arguments);                                                                 \
		text;                                                                              \
	})

static struct error *error_create(enum error_kind kind, char *message)
{
	struct error *error = g_new(struct error, 1);
	*error = (struct error){ kind, .message = message };
	return error;
}

struct error *error_format(const char *format, ...)
{
	return error_create(ERROR_FAILED, FORMAT_ARGUMENTS(format));
}

struct error *error_usage(const char *format, ...)
{
	return error_create(ERROR_USAGE, FORMAT_ARGUMENTS(format));
}

struct error *error_from_errno(int number)
{
	return error_create(number == EPIPE ? ERROR_OUTPUT_CLOSED : ERROR_FAILED,
			    g_strdup(g_strerror(number)));
}

struct error *error_wrap(struct error *cause, const char *format, ...)
{
	if (!cause)
		return NULL;
	g_autofree char *context = FORMAT_ARGUMENTS(format);
	g_autofree char *reason = cause->message;
	cause->message = g_strconcat(context, ": ", reason, NULL);
	return cause;
}

void error_destroy(struct error *error)
{
	if (error)
		g_free(error->message);
	g_free(error);
}
