#include "output/flame/name_parts.h"

#include <stdbool.h>
#include <string.h>

#define BETWEEN_WORDS "<>(),/"

// The '<' of "operator<" and "operator<<" opens nothing.
static bool is_in_operator(const char *name, const char *at)
{
	static const char word[] = "operator";
	const size_t length = sizeof(word) - 1;
	if (at > name && at[-1] == at[0])
		at--;
	return (size_t)(at - name) >= length && memcmp(at - length, word, length) == 0;
}

// The bracket that closes the one at `open`, or the end of the name.
static const char *closing_bracket(const char *open)
{
	const char pair[] = { *open, *open == '(' ? ')' : (char)(*open + 2), 0 };
	const char *at = open;
	for (unsigned depth = 0; *(at += strcspn(at, pair)); at++) {
		if (*at == *open)
			depth++;
		else if (!(*at == '>' && at[-1] == '-') && !--depth)
			break;
	}
	return at;
}

// Not so in Rust's "<Type as Trait>::method", Java's "Map.<init>", Python's "py::<module>", C++'s
// "(anonymous namespace)" and Go's "net.(*Conn)".
static bool opens_list(const char *name, const char *at)
{
	if (at == name || at[-1] == '.')
		return false;
	if (*at == '(')
		return !strchr(": <", at[-1]);
	if (at[-1] == ' ')
		return is_in_operator(name, MAX(at - 2, name));
	return at[1] != '<' && !is_in_operator(name, at) && !g_str_has_prefix(name, "py::");
}

// Runtimes put a path after the name, as in "py::main:/srv/app.py" and "JS:f node:internal/url".
static struct stretch folders_at(const char *from, const char *slash)
{
	const char *start = slash;
	while (start > from && !strchr(": /", start[-1]))
		start--;
	bool is_path = start > from && start[-1] != '/';
	return (struct stretch){ start, is_path ? strrchr(slash, '/') : start };
}

struct stretch next_detail(const char *name, const char *from)
{
	const char *at = from;
	for (; *(at += strcspn(at, "<(/")); at++) {
		if (*at == '/') {
			struct stretch folders = folders_at(from, at);
			if (folders.end > at)
				return folders;
			continue;
		}
		if (!opens_list(name, at))
			continue;
		const char *close = closing_bracket(at);
		if (!*close)
			return (struct stretch){ close, close };
		if (close > at + 1)
			return (struct stretch){ at + 1, close };
	}
	return (struct stretch){ at, at };
}

struct stretch next_word(const char *from)
{
	const char *start = from + strspn(from, BETWEEN_WORDS " ");
	const char *end = start + strcspn(start, BETWEEN_WORDS);
	while (end > start && end[-1] == ' ')
		end--;
	return (struct stretch){ start, end };
}

struct stretch word_without_scope(struct stretch word)
{
	const char *scope_end = g_strrstr_len(word.start, word.end - word.start, "::");
	if (scope_end && scope_end + 2 < word.end)
		word.start = scope_end + 2;
	return word;
}

const char *end_of_scope(const char *name)
{
	bool has_space = false;
	for (const char *at = name; *at; at++) {
		if (strchr("<([{", *at) && !(*at == '<' && is_in_operator(name, at))) {
			at = closing_bracket(at);
			if (!*at)
				break;
		} else if (at[0] == ':' && at[1] == ':') {
			// "{{closure}}" and "<u8>" are no names by themselves.
			if (!strchr("{<", at[2]))
				return at + 2;
			at++;
		} else if (*at == ':') { // A file or a line follows.
			break;
		} else if ((*at == '/' && !has_space && g_ascii_isalpha(at[1])) ||
			   (*at == '.' && (g_ascii_isupper(at[1]) || at[1] == '('))) {
			return at + 1;
		}
		has_space |= *at == ' ';
	}
	return NULL;
}
