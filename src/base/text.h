// Users' text (symbols, paths, thread names) on its way to a terminal.
#pragma once

#include "base/buffer.h"

// Appends `text` with each byte of a control character or of invalid UTF-8 as \xNN.
void text_append_printable(struct buffer *out, const char *text);
// The same for the text that `out` ends with, from `start` on. That must hold no NUL.
void text_make_printable(struct buffer *out, size_t start);
// The same, as a string for g_free().
char *text_printable(const char *text);

// How many columns of a terminal a printable character or text takes.
int character_columns(gunichar character);
int text_columns(const char *text);

// `text` may be NULL, and `starts` ends with NULL.
bool text_starts_with_any(const char *text, const char *const *starts);

// For sorting an array of strings by their bytes.
int compare_strings(const void *a, const void *b);
