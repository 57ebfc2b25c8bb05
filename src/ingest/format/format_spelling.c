#include "ingest/format/format_spelling.h"

#include <stdio.h>

#define PRINT_FORMAT "\nprint fmt:"

// Copies a string or character constant, and returns what follows. The parser refuses a tab, and in
// a list of names also strings side by side.
static const char *copy_quoted(const char *at, GString *out)
{
	char quote = *at;
	g_string_append_c(out, *at++);
	while (*at && (*at != quote || strncmp(at, "\" \"", 3) == 0)) {
		size_t length = *at == quote ? 3 : *at == '\\' && at[1] ? 2 : 1;
		if (*at == '\t')
			g_string_append(out, "\\t");
		else if (*at != quote)
			g_string_append_len(out, at, (gssize)length);
		at += length;
	}
	g_string_append_c(out, quote);
	return at + (*at != '\0');
}

// NULL unless `at` is one of the macros that it lacks. Else it is expanded, and this is what
// follows.
static const char *expand_macro(const char *at, GString *out)
{
	char name[64], sign;
	unsigned number;
	int length = 0;
	// sscanf() would measure all the rest.
	char start[128] = "";
	memcpy(start, at, strnlen(at, sizeof(start) - 1));
	if (sscanf(start, "sizeof(%c%2u)%n", &sign, &number, &length) == 2 && length &&
	    (sign == 'u' || sign == 's'))
		g_string_append_printf(out, "%u", number / 8);
	else if (sscanf(start, "__print_dynamic_array(%63[^,], %1u)%n", name, &number, &length) ==
			 2 &&
		 length)
		g_string_append_printf(out,
				       "__print_array(__get_dynamic_array(%s), "
				       "__get_dynamic_array_len(%s) / %u, %u)",
				       name, name, number, number);
	else
		return NULL;
	return at + length;
}

// `open` has a character for each bracket, question mark and colon that is still open.
static void close_colons(GString *open, GString *out)
{
	for (; open->len && open->str[open->len - 1] == ':'; g_string_truncate(open, open->len - 1))
		g_string_append_c(out, ')');
}

// It ends a choice after the first operand of the last branch, so that branch gets brackets.
static void copy_character(char character, GString *open, GString *out)
{
	if (strchr(",:)]}", character))
		close_colons(open, out);
	bool is_branch = character == ':' && open->len && open->str[open->len - 1] == '?';
	if (is_branch || (strchr(")]}", character) && open->len))
		g_string_truncate(open, open->len - 1);
	if (is_branch || strchr("([{?", character))
		g_string_append_c(open, character);
	g_string_append_c(out, character);
	if (is_branch)
		g_string_append_c(out, '(');
}

GString *format_respell(struct bytes text)
{
	g_autofree char *copy = g_strndup((const char *)text.data, text.size);
	const char *at = strstr(g_strchomp(copy), PRINT_FORMAT) ?: copy + strlen(copy);
	GString *out = g_string_new_len(copy, at - copy);
	g_autoptr(GString) open = g_string_new(NULL);
	while (*at) {
		const char *next = *at == 's' || *at == '_' ? expand_macro(at, out) : NULL;
		if (next)
			at = next;
		else if (*at == '"' || *at == '\'')
			at = copy_quoted(at, out);
		else
			copy_character(*at++, open, out);
	}
	close_colons(open, out);
	return g_string_append_c(out, '\n');
}
