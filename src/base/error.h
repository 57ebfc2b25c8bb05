// Errors are objects that functions return; NULL is success. Each layer adds what it alone knows,
// and only src/cli prints. Running out of memory is no error object: it ends the program.
#pragma once

#include <stdbool.h>

#include "base/scope.h"

enum error_kind {
	ERROR_FAILED,
	ERROR_USAGE,
	ERROR_OUTPUT_CLOSED, // The reader of our output has gone: stop, and say nothing.
};

struct error {
	enum error_kind kind;
	bool is_as_in_perf; // perf is known to fail at the same, and in the same words.
	char *message;	    // One line, without a full stop. May hold users' text, unescaped.
};

struct error *error_format(const char *format, ...) G_GNUC_PRINTF(1, 2) G_GNUC_WARN_UNUSED_RESULT;
struct error *error_usage(const char *format, ...) G_GNUC_PRINTF(1, 2) G_GNUC_WARN_UNUSED_RESULT;
// The system's text for `number`. EPIPE gives ERROR_OUTPUT_CLOSED.
struct error *error_from_errno(int number) G_GNUC_WARN_UNUSED_RESULT;
// Puts "CONTEXT: " before the message. Takes `cause`, and passes NULL through.
struct error *error_wrap(struct error *cause, const char *format, ...)
	G_GNUC_PRINTF(2, 3) G_GNUC_WARN_UNUSED_RESULT;
void error_destroy(struct error *error);
DEFINE_SCOPED(struct error, error_destroy)
