#include "base/text.h"

typedef signed char block __attribute__((vector_size(16), aligned(1), may_alias));

static inline bool is_printable_ascii(const void *data)
{
	block characters = *(const block *)data, odd = (characters < ' ') | (characters > '~');
	uint64_t halves[2];
	memcpy(halves, &odd, sizeof(odd));
	return !(halves[0] | halves[1]);
}

// The length of the printable text at the start.
static size_t printable_span(const char *text, const char *end)
{
	const char *at = text;
	while (end - at >= (ptrdiff_t)sizeof(block) && is_printable_ascii(at))
		at += sizeof(block);
	for (;;) {
		while (*at >= ' ' && *at <= '~')
			at++;
		gunichar character = *at ? g_utf8_get_char_validated(at, -1) : 0;
		if (!g_unichar_validate(character) || g_unichar_iscntrl(character))
			return (size_t)(at - text);
		at = g_utf8_next_char(at);
	}
}

void text_append_printable(struct buffer *out, const char *text)
{
	for (const char *end = text + strlen(text);;) {
		size_t length = printable_span(text, end);
		buffer_append(out, text, length);
		if (!text[length])
			return;
		buffer_printf(out, "\\x%02x", (unsigned char)text[length]);
		text += length + 1;
	}
}

void text_make_printable(struct buffer *out, size_t start)
{
	memset(buffer_reserve(out, sizeof(block)), ' ', sizeof(block));
	size_t at = start;
	while (at < out->size && is_printable_ascii(out->data + at))
		at += sizeof(block);
	if (G_LIKELY(at >= out->size))
		return;
	g_autofree char *text = g_strndup((const char *)out->data + start, out->size - start);
	out->size = start;
	text_append_printable(out, text);
}

char *text_printable(const char *text)
{
	struct buffer out = { 0 };
	text_append_printable(&out, text);
	return buffer_as_string(&out);
}

int character_columns(gunichar character)
{
	if (character < 0x80)
		return 1;
	return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

int text_columns(const char *text)
{
	int columns = 0;
	for (; *text; text = g_utf8_next_char(text))
		columns += character_columns(g_utf8_get_char(text));
	return columns;
}

bool text_starts_with_any(const char *text, const char *const *starts)
{
	for (; text && *starts; starts++)
		if (g_str_has_prefix(text, *starts))
			return true;
	return false;
}

int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}
