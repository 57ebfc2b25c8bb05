// Text files that users keep: settings, and lists with one item to a line.
#pragma once

#include "base/error.h"

#define MOST_TEXT_FILE_BYTES ((size_t)64 << 20)

// Passes over UTF-8's byte order mark, if `text` starts with one.
static inline char *text_after_mark(char *text)
{
	return text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0);
}

// For g_free(). Takes UTF-8, or UTF-16 with a byte order mark.
struct error *text_file_read(const char *path, char **ret);
// The lines that are not blank, trimmed, for g_strfreev(). Takes any line ends.
struct error *text_file_read_lines(const char *path, char ***ret);
