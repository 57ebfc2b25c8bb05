// What the program says on standard error, and how it ends.
// Threads: any may print. The rest is set by the main thread, while no other runs.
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
// When quiet, there is no progress to see, and no warning unless one tells of damage.
void message_set_quiet(bool is_quiet);
bool message_is_quiet(void);

// A run that meets no error will end with EXIT_STATUS_THRESHOLD.
void message_note_threshold(void);
// A run that meets no error will say `line` after its warnings. Takes it.
void message_set_last_line(char *line);
// Such a run will end as a child of ours has, whose status from wait() this is.
void message_pass_status(int status);
// Flushes standard output, then prints and frees `error`, which may be NULL.
enum exit_status message_conclude(struct error *error);
