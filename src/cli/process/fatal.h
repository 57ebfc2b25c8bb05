// The ends that no error object can carry: no memory left, a mapped file that fails, a signal.
// Each says one line and removes unfinished output. But the first SIGINT during a piped recording
// only ends that input.
// Threads: only the main thread calls these; the handlers run on any.
#pragma once

#include <stdbool.h>

// Under `ulimit -v` or `-d`, some failures to get memory reach us only as a crash: in a library's
// constructor, in the allocator itself, or of a stack that cannot grow. Needs no library set up.
void fatal_watch_memory_limit(void);
// Also makes a closed pipe and a file size limit into errors of write().
void fatal_install_handlers(void);

// From now on the first SIGINT, SIGTERM or SIGHUP only calls `hook`, which must be safe in a signal
// handler. As in perf, that holds even for a SIGINT that a shell has us ignore.
void fatal_divert_first_signal(void (*hook)(int number, bool is_from_terminal));

// `path` is borrowed until it is forgotten.
void fatal_remove_on_death(const char *path);
void fatal_forget(const char *path);

// While set, the last words start by erasing the terminal's line.
void fatal_set_line_in_use(bool in_use);
// `hook`, which must be safe in a signal handler, is called before the message. NULL: none.
void fatal_call_first(void (*hook)(void));
