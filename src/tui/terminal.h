// Runs the browser on the terminal of standard output, with ncurses.
// Threads: one at a time, but for terminal_restore().
#pragma once

#include "tui/browser.h"

// Whether standard output is a terminal that can show the browser, with a keyboard.
bool terminal_is_usable(void);
// Returns when the user quits or the terminal goes away. Signals that end the program meanwhile
// restore the terminal first.
struct error *terminal_run(struct browser *browser);
// For other sudden ends, and one by SIGINT. Safe in a signal handler, and does nothing if there is
// nothing to restore.
void terminal_restore(void);
