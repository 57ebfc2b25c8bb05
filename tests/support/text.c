// Strings and files for tests, and the checks on them.
#include <stdio.h>
#include <string.h>

#include "support/test.h"

// How much of a text a failure shows.
#define SHOWN "%.6000s"

void *keep(void *memory)
{
	static GPtrArray *kept;
	if (!kept)
		kept = g_ptr_array_new();
	g_ptr_array_add(kept, memory);
	return memory;
}

const char *format(const char *pattern, ...)
{
	va_list args;
	va_start(args, pattern);
	char *text = g_strdup_vprintf(pattern, args);
	va_end(args);
	return keep(text);
}

const char *read_file(const char *path, size_t *size)
{
	char *contents;
	GError *error = NULL;
	if (!g_file_get_contents(path, &contents, size, &error))
		ck_abort_msg("%s", error->message);
	return keep(contents);
}

const char *write_file(const char *path, const void *bytes, size_t size)
{
	g_mkdir_with_parents(keep(g_path_get_dirname(path)), 0755);
	GError *error = NULL;
	if (!g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT,
				      0644, &error))
		ck_abort_msg("%s", error->message);
	return scratch_path(path);
}

const char *write_text(const char *path, const char *text)
{
	return write_file(path, text, strlen(text));
}

// Walks the bytes itself: a sanitizer makes each strstr() measure all of the text that remains.
const char *const *split_lines(const char *text)
{
	GPtrArray *lines = keep(g_ptr_array_new());
	char *line = keep(g_strdup(text));
	for (char *c = line; *c; c++) {
		if (*c == '\n') {
			*c = '\0';
			g_ptr_array_add(lines, line);
			line = c + 1;
		}
	}
	if (*line)
		g_ptr_array_add(lines, line);
	g_ptr_array_add(lines, NULL);
	return (const char *const *)lines->pdata;
}

const char *squeeze(const char *text)
{
	GString *result = keep(g_string_new(NULL));
	for (const char *const *line = split_lines(text); *line; line++) {
		size_t start = result->len;
		for (const char *c = *line; *c; c++) {
			if (g_ascii_isspace(*c))
				continue;
			if (result->len > start && g_ascii_isspace(c[-1]))
				g_string_append_c(result, ' ');
			g_string_append_c(result, *c);
		}
		if (result->len > start)
			g_string_append_c(result, '\n');
	}
	return result->str;
}

size_t count_occurrences(const char *text, const char *part)
{
	size_t count = 0;
	size_t length = strlen(part);
	for (const char *c = text; *c; c++)
		count += *c == *part && strncmp(c, part, length) == 0;
	return count;
}

// Check's own macros would name this file; a failure should name the test's line.
#define require_at(file, line, condition, ...)                                                     \
	((condition) ? _mark_point(file, line) : _ck_assert_failed(file, line, "", __VA_ARGS__))

void check_contains(const char *file, int line, const char *text, const char *part, bool wanted)
{
	require_at(file, line, (strstr(text, part) != NULL) == wanted, "\"%s\" is %s:\n" SHOWN,
		   part, wanted ? "missing from" : "not expected in", text);
}

void check_matches(const char *file, int line, const char *text, const char *pattern)
{
	require_at(file, line,
		   g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0),
		   "nothing matches /%s/ in:\n" SHOWN, pattern, text);
}

void check_same_text(const char *file, int line, const char *actual, const char *expected)
{
	size_t at = 0;
	size_t line_start = 0;
	size_t line_number = 1;
	for (; actual[at] && actual[at] == expected[at]; at++) {
		if (actual[at] == '\n') {
			line_start = at + 1;
			line_number++;
		}
	}
	require_at(file, line, actual[at] == expected[at],
		   "the texts differ from line %zu on\n--- got\n%.1000s\n--- expected\n%.1000s",
		   line_number, actual + line_start, expected + line_start);
}
