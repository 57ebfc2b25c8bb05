// The runner's side of a test's surroundings. Tests themselves use test.h.
#pragma once

// Creates the folder of this run, and makes the environment the same for every user.
void sandbox_init(void);
void sandbox_deinit(void);

// Between these two calls, a process that is forked finds itself in a new scratch folder.
void sandbox_enter(const char *name);
// Returns why the test skipped itself, for the caller to g_free(), or NULL if it did not.
char *sandbox_leave(void);
