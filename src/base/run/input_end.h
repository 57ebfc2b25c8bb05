// Lets the user end a recording that is still being piped in, and get the result so far.
// Threads: any. The state is the process's, as signals are.
#pragma once

#include <stdbool.h>

// For the reader of such a pipe. Gives a descriptor that is readable once the end is asked for, or
// -1 if there is none to be had.
int input_end_watch(void);
void input_end_unwatch(void);

// False if no such pipe is being read, or if its end was asked for before.
bool input_end_is_possible(void);
// False if it is not possible. Safe in a signal handler.
bool input_end_request(void);
bool input_end_was_requested(void);
