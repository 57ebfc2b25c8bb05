// libtraceevent reads these lines too, but only along with the print format, under a global lock,
// and after a trial in a child process. The scan needs the fields of every recording.
#include "ingest/format/trace_fields.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

#define MOST_FIELDS 1024
#define LONGEST_LINE 1024

static bool is_integer_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

// For an array whose length is no plain number. 1 for a type that is not known.
static uint8_t size_of_type(const char *type, struct trace_abi abi)
{
	const struct {
		const char *ending;
		uint8_t size;
	} types[] = {
		{ "long long", 8 },
		{ "long", abi.long_size },
		{ "*", abi.long_size },
		{ "size_t", abi.long_size },
		{ "64", 8 },
		{ "64_t", 8 },
		{ "32", 4 },
		{ "32_t", 4 },
		{ "16", 2 },
		{ "16_t", 2 },
		{ "short", 2 },
		{ "int", 4 },
		{ "unsigned", 4 },
		{ "pid_t", 4 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		if (g_str_has_suffix(type, types[i].ending))
			return types[i].size;
	return 1;
}

// `length` is 0 if the declaration does not say.
static void shape_array(struct trace_field *field, uint64_t length, struct trace_abi abi)
{
	bool is_text = strcmp(field->type, "char") == 0 || strcmp(field->type, "const char") == 0;
	bool divides = field->place == TRACE_IN_PLACE && length && field->size % length == 0 &&
		       is_integer_size(field->size / length);
	field->kind = is_text ? TRACE_STRING : TRACE_ARRAY;
	field->integer_size = divides && !is_text ? (uint8_t)(field->size / length)
						  : size_of_type(field->type, abi);
	if (field->place == TRACE_IN_PLACE && !field->size)
		field->place = TRACE_TO_END;
}

// Blanks all that is in brackets. Returns whether there were any, and the number in the first.
static bool take_brackets(char *declaration, uint64_t *length)
{
	char *open = strchr(declaration, '['), *close = strrchr(declaration, ']');
	if (!open || !close || close < open)
		return false;
	char *end;
	*length = g_ascii_strtoull(open + 1, &end, 10);
	*length = end == close ? *length : 0;
	memset(open, ' ', (size_t)(close + 1 - open));
	return true;
}

// As in "pid_t pid", "char comm[16]" and "__data_loc char[] name". It takes the text apart.
static bool parse_declaration(char *text, struct trace_abi abi, struct arena *arena,
			      struct trace_field *field)
{
	bool is_relative = g_str_has_prefix(text, "__rel_loc ");
	bool is_located = is_relative || g_str_has_prefix(text, "__data_loc ");
	if (is_located) {
		field->place = is_relative ? TRACE_REL_LOC : TRACE_DATA_LOC;
		text = strchr(text, ' ');
	}
	uint64_t length = 0;
	bool has_brackets = take_brackets(text, &length);
	char *name = g_strchomp(text) + strlen(text);
	while (name > text && (g_ascii_isalnum(name[-1]) || name[-1] == '_'))
		name--;
	field->name = arena_strdup(arena, name);
	*name = '\0';
	field->type = arena_strdup(arena, g_strstrip(text));
	field->is_pointer = strchr(field->type, '*') != NULL;
	field->is_common = g_str_has_prefix(field->name, "common_");
	field->integer_size = (uint8_t)field->size;
	if (is_located || has_brackets || !field->size)
		shape_array(field, length, abi);
	else if (!is_integer_size(field->size))
		shape_array(field, field->size, abi);
	field->may_be_address = field->kind == TRACE_INTEGER &&
				(field->is_pointer || strcmp(field->type, "unsigned long") == 0);
	return *field->name && (!is_located || field->size == sizeof(uint32_t));
}

// What follows "field:", as in "int prio;\toffset:28;\tsize:4;\tsigned:1;".
static bool parse_field(char *line, struct trace_abi abi, struct arena *arena,
			struct trace_field *ret)
{
	*ret = (struct trace_field){ .is_swapped =
					     abi.is_big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN) };
	char *numbers = strchr(line, ';');
	uint32_t sign = 0;
	if (!numbers ||
	    sscanf(numbers, "; offset:%6" SCNu32 "; size:%6" SCNu32 "; signed:%1" SCNu32,
		   &ret->offset, &ret->size, &sign) < 2 ||
	    (uint64_t)ret->offset + ret->size > UINT16_MAX)
		return false;
	ret->is_signed = sign;
	*numbers = '\0';
	return parse_declaration(g_strchug(line), abi, arena, ret);
}

// False at the end of the text, and where the print format begins.
static bool next_line(struct cursor *c, char line[LONGEST_LINE])
{
	if (!cursor_left(c))
		return false;
	const uint8_t *end = memchr(c->pos, '\n', cursor_left(c));
	struct bytes bytes = cursor_bytes(c, end ? (size_t)(end + 1 - c->pos) : cursor_left(c));
	size_t size = MIN(bytes.size, LONGEST_LINE - 1);
	memcpy(line, bytes.data, size);
	line[size] = '\0';
	return !g_str_has_prefix(g_strchug(line), "print fmt:");
}

struct trace_fields trace_fields_parse(struct bytes text, uint32_t id, struct trace_abi abi,
				       struct arena *arena)
{
	const struct trace_fields none = { .type_word = abi.is_big_endian ? GUINT16_TO_BE(id)
									  : GUINT16_TO_LE(id) };
	struct trace_fields fields = none;
	g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(struct trace_field));
	struct cursor c = cursor_over(text.data, text.size);
	for (char line[LONGEST_LINE]; next_line(&c, line);) {
		if (!g_str_has_prefix(line, "field:"))
			continue;
		struct trace_field field;
		if (items->len == MOST_FIELDS ||
		    !parse_field(line + strlen("field:"), abi, arena, &field))
			return none;
		g_array_append_val(items, field);
		fields.fixed_size = MAX(fields.fixed_size, field.offset + field.size);
		if (field.place == TRACE_IN_PLACE)
			continue;
		fields.located_start = fields.located_end ? fields.located_start : items->len - 1;
		fields.located_end = items->len;
	}
	if (!items->len)
		return none;
	fields.items = arena_copy(arena, items->data, items->len * sizeof(*fields.items));
	fields.count = items->len;
	return fields;
}

const struct trace_field *trace_field_named(const struct trace_fields *fields, const char *name)
{
	FOR_EACH_TRACE_FIELD (field, fields)
		if (strcmp(field->name, name) == 0)
			return field;
	return NULL;
}
