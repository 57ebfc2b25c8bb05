// Follows a path as a process would whose root is another folder: a link to /a leads to ROOT/a.
// Threads: any.
#pragma once

// The file's path here, for g_free(); NULL if there is no such file.
char *path_in_root(const char *root, const char *path);
