// A real terminal for a test: tmux, on a socket of the test's own.
#pragma once

#include "support/command.h"

#define tmux(...) run_ok("tmux", "-u", "-S", "socket", "-f", "/dev/null", __VA_ARGS__)
#define send_keys(...) tmux("send-keys", __VA_ARGS__)

// Runs a bash command line. The shell then says how it ended.
void start_in_terminal(const char *command);
// These return the screen, once it matches.
const char *wait_for(const char *pattern);
const char *wait_for_screen(const char *capture_flags, const char *pattern);
// Checks the status, and that the terminal is as it was. Returns the screen.
const char *finish_in_terminal(int status);
