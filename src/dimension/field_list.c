#include "dimension/field_list.h"

#include <inttypes.h>

#include "base/code/kernel_pointer.h"
#include "base/digits.h"
#include "base/text.h"
#include "base/vector.h"

// A label's number if its field has none, so that the string "0" is not taken for one.
#define NO_NUMBER ((uint64_t)1 << 63)

static void append_quoted(struct buffer *out, const char *text, char quote)
{
	uint8_t *at = buffer_reserve(out, 2 * strlen(text) + 2);
	*at++ = (uint8_t)quote;
	for (; *text; text++) {
		if (*text == quote || *text == '\\')
			*at++ = '\\';
		*at++ = (uint8_t)*text;
	}
	*at++ = (uint8_t)quote;
	out->size = (size_t)(at - out->data);
}

static void append_number(struct buffer *out, struct field_value value, bool in_hex)
{
	buffer_append_string(out, value.is_negative ? "-" : in_hex ? "0x" : "");
	uint8_t *at = buffer_reserve(out, DIGITS_ROOM);
	at = in_hex && !value.is_negative
		     ? put_hex(at, value.number)
		     : put_decimal(at, value.is_negative ? -value.number : value.number);
	out->size = (size_t)(at - out->data);
}

void field_list_append(struct buffer *out, const struct listed_field *field, bool in_hex)
{
	buffer_append_string(out, out->size ? " " : "");
	buffer_append_string(out, field->name);
	buffer_append_string(out, "=");
	size_t start = out->size;
	enum field_type type = field->value.type;
	if (type == FIELD_IS_NUMBER)
		append_number(out, field->value, in_hex);
	if (type == FIELD_IS_ARRAY ||
	    (type == FIELD_IS_NUMBER && strcmp(buffer_as_string(out) + start, field->raw) != 0))
		append_quoted(out, field->raw, '\'');
	if (type == FIELD_IS_STRING || strcmp(field->shown, field->raw) != 0)
		append_quoted(out, field->shown, '"');
}

// NULL unless such a part comes next.
static const char *take_quoted(const char **text, char quote, struct arena *arena)
{
	if (**text != quote)
		return NULL;
	const char *end = *text + 1;
	while (*end && *end != quote)
		end += *end == '\\' && end[1] ? 2 : 1;
	char *part = arena_alloc(arena, (size_t)(end - *text)), *to = part;
	for (const char *from = *text + 1; from < end; from++)
		*to++ = *from == '\\' && from + 1 < end ? *++from : *from;
	*to = '\0';
	*text = end + (*end != '\0');
	return part;
}

static const char *take_word(const char **text, size_t length, struct arena *arena)
{
	char *word = arena_copy(arena, *text, length + 1);
	word[length] = '\0';
	*text += length;
	return word;
}

static bool take_field(const char **text, struct arena *arena, struct listed_field *ret)
{
	size_t length = field_name_length(*text);
	if (!length || (*text)[length] != '=')
		return false;
	*ret = (struct listed_field){ .name = take_word(text, length, arena) };
	++*text;
	length = strcspn(*text, " '\"");
	const char *number = length ? take_word(text, length, arena) : NULL;
	ret->raw = take_quoted(text, '\'', arena) ?: number;
	ret->shown = take_quoted(text, '"', arena) ?: ret->raw;
	if (number) {
		ret->is_blanked = strcmp(number, BLANKED_POINTER) == 0;
		ret->value = field_number(g_ascii_strtoull(number, NULL, 0), *number == '-');
	} else if (ret->raw) {
		ret->value.type = FIELD_IS_ARRAY;
	} else if (ret->shown) {
		ret->value = field_string(ret->shown, strlen(ret->shown));
		ret->raw = ret->shown;
		ret->is_blanked = strstr(ret->shown, BLANKED_POINTER) != NULL;
	}
	*text += **text == ' ';
	return ret->shown != NULL;
}

struct field_list field_list_parse(const char *text, struct arena *arena)
{
	VECTOR(struct listed_field) fields = { 0 };
	VECTOR_RESERVE(&fields, 16);
	for (struct listed_field field; text && take_field(&text, arena, &field);)
		*VECTOR_PUSH(&fields) = field;
	const void *items = arena_copy(arena, fields.items, fields.count * sizeof(*fields.items));
	g_free(fields.items);
	return (struct field_list){ items, fields.count };
}

const struct listed_field *field_list_find(struct field_list list, const char *name)
{
	for (size_t i = 0; i < list.count; i++)
		if (strcmp(list.items[i].name, name) == 0)
			return &list.items[i];
	return NULL;
}

// Only for the lists of events, whose values have no blanks.
char *field_lists_join(const char *a, const char *b)
{
	if (!a || !b || strcmp(a, b) == 0)
		return g_strdup(a ?: b);
	g_autofree char *both = g_strjoin(" ", a, b, NULL);
	g_auto(GStrv) items = g_strsplit(both, " ", 0);
	qsort(items, g_strv_length(items), sizeof(*items), compare_strings);
	GString *text = g_string_new(NULL);
	for (char **item = items; *item; item++)
		if (g_strcmp0(item[0], item[1]) != 0)
			g_string_append_printf(text, "%s%s", text->len ? " " : "", *item);
	return g_string_free(text, FALSE);
}

// A kernel address differs from boot to boot, where the function that it is shown as does not.
struct label_value field_label(struct field_value value, const char *text)
{
	if (value.type != FIELD_IS_NUMBER)
		return (struct label_value){ NO_NUMBER, text };
	return (struct label_value){
		is_kernel_pointer(value.number, value.is_negative) ? 0 : value.number, text
	};
}

bool field_label_is_number(struct label_value label)
{
	int64_t number;
	return label.text && label.number != NO_NUMBER &&
	       g_ascii_string_to_signed(label.text, 10, INT64_MIN, INT64_MAX, &number, NULL) &&
	       (uint64_t)number == label.number;
}
