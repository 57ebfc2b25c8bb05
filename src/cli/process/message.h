// What the program says on standard error, and how it ends.
#pragma once

#include "base/error.h"

enum exit_status {
	EXIT_STATUS_DONE = 0,
	EXIT_STATUS_FAILED = 1,
	EXIT_STATUS_USAGE = 2,
	EXIT_STATUS_THRESHOLD = 3, // A threshold of the user's was crossed.
};

// One line, after the program's name. Control characters are shown, not sent.
void message_print(const char *format, ...) G_GNUC_PRINTF(1, 2);
// Flushes standard output, then prints and frees `error`, which may be NULL.
enum exit_status message_conclude(struct error *error);
