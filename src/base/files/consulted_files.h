// The files that this process has looked for, found or not, and what each was like. As with a
// compiler's list of dependencies, it tells later whether a result is out of date.
// Threads: any may add; a lock guards the list. The main thread starts and ends it, while no other
// is at work.
#pragma once

#include <stdbool.h>
#include <time.h>

// Until this is called, nothing is noted.
void consulted_files_start(void);
bool consulted_files_are_noted(void);
// Call before the file is opened or tested for.
void consulted_files_add(const char *path);
// For a source that is no file. Whoever reads the list must know the line.
void consulted_files_add_line(const char *line);
// For g_free(): a line for each file, with its state, a tab, and its path as g_strescape() has it.
char *consulted_files_end(void);

// Whether a line of that text no longer holds. The process may have run on another machine, with
// other files, so a difference counts only if the path has been touched here since `since`.
bool consulted_file_has_changed(const char *line, time_t since);
