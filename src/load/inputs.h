// The files that the user names as input: lists of them, and their kinds.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

// Each word is a path, or @FILE for a list of them. Gives the paths, sorted, with their repeats.
struct error *inputs_expand(const char *const *words, GPtrArray **ret);
// Appends copies of the paths that one such word stands for, in its own order.
struct error *inputs_append(const char *word, GPtrArray *paths);

// False for what is empty or cannot be read. Takes nothing out of a pipe or a socket.
bool input_starts_like(const char *path, bool (*is_start)(struct bytes));
// False for a recording.
bool input_is_saved(const char *path);
// Also false for the texts and archives that would pass for a damaged profile.
bool input_is_surely_saved(const char *path);
// Any thread may call this. `path` may be "-".
struct error *input_read_whole(const char *path, GBytes **ret);
// For messages and labels.
const char *input_name(const char *path);
