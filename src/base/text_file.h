// Lists that users keep in text files, one item to a line.
#pragma once

#include "base/error.h"

#define MOST_TEXT_FILE_BYTES ((size_t)64 << 20)

// The lines that are not blank, trimmed, for g_strfreev(). Takes any line ends, and UTF-8 or UTF-16
// with a byte order mark.
struct error *text_file_read_lines(const char *path, char ***ret);
