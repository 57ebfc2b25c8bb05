#include "base/files/text_file.h"

#include <errno.h>
#include <stdio.h>

#include "base/files/consulted_files.h"

static struct error *read_contents(const char *path, GString *contents)
{
	consulted_files_add(path);
	FILE *file = fopen(path, "re");
	if (!file)
		return error_from_errno(errno);
	char block[BUFSIZ];
	for (size_t size; contents->len <= MOST_TEXT_FILE_BYTES &&
			  (size = fread(block, 1, sizeof(block), file));)
		g_string_append_len(contents, block, (gssize)size);
	struct error *err = ferror(file) ? error_from_errno(errno) : NULL;
	fclose(file);
	if (!err && contents->len > MOST_TEXT_FILE_BYTES)
		err = error_format("it is larger than %zu MB", MOST_TEXT_FILE_BYTES >> 20);
	return err;
}

// NULL if the contents are no text.
static char *decode(const GString *contents)
{
	if (g_str_has_prefix(contents->str, "\xff\xfe") ||
	    g_str_has_prefix(contents->str, "\xfe\xff"))
		return g_convert(contents->str, (gssize)contents->len, "UTF-8", "UTF-16", NULL,
				 NULL, NULL);
	if (strlen(contents->str) != contents->len)
		return NULL;
	return g_strdup(text_after_mark(contents->str));
}

struct error *text_file_read(const char *path, char **ret)
{
	g_autoptr(GString) contents = g_string_new(NULL);
	struct error *err = read_contents(path, contents);
	*ret = err ? NULL : decode(contents);
	if (!*ret)
		return error_wrap(err ?: error_format("it is not a text file"), "cannot read %s",
				  path);
	return NULL;
}

struct error *text_file_read_lines(const char *path, char ***ret)
{
	g_autofree char *text = NULL;
	struct error *err = text_file_read(path, &text);
	if (!text)
		return err;
	char **lines = g_strsplit_set(text, "\r\n", -1), **kept = lines;
	for (char **line = lines; *line; line++) {
		if (*g_strstrip(*line))
			*kept++ = *line;
		else
			g_free(*line);
	}
	*kept = NULL;
	*ret = lines;
	return NULL;
}
