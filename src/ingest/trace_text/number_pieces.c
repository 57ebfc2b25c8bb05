// The pieces that print integers, and fields by their type alone.
#include "base/digits.h"
#include "ingest/trace_text/piece.h"

void append_hex(struct buffer *out, const char *prefix, uint64_t value)
{
	buffer_append_string(out, prefix);
	uint8_t *end = put_hex(buffer_reserve(out, DIGITS_ROOM), value);
	out->size = (size_t)(end - out->data);
}

void append_hex_bytes(struct buffer *out, struct bytes bytes, const char *separator)
{
	static const char digits[] = "0123456789abcdef";
	for (size_t i = 0; i < bytes.size; i++) {
		buffer_append_string(out, i ? separator : "");
		buffer_append(
			out, (char[]){ digits[bytes.data[i] / 16], digits[bytes.data[i] % 16] }, 2);
	}
}

PIECE_PRINTER(print_bare_decimal)
{
	bool is_negative;
	uint64_t magnitude =
		conversion_magnitude(conversion, piece_value(piece, printing), &is_negative);
	struct buffer *out = printing->out;
	uint8_t *at = buffer_reserve(out, 1 + DIGITS_ROOM);
	*at = '-';
	uint8_t *end = put_decimal(at + is_negative, magnitude);
	out->size = (size_t)(end - out->data);
}

PIECE_PRINTER(print_bare_hex)
{
	append_hex(printing->out, "",
		   conversion_magnitude(conversion, piece_value(piece, printing), &(bool){ 0 }));
}

PIECE_PRINTER(print_integer)
{
	conversion_append_integer(printing->out, conversion, piece_value(piece, printing));
}

PIECE_PRINTER(print_character)
{
	uint8_t character = (uint8_t)piece_value(piece, printing);
	conversion_append_text(printing->out, conversion, (struct bytes){ &character, 1 });
}

struct piece compile_number_piece(const struct conversion *conversion,
				  const struct expression *value)
{
	piece_printer *print = print_integer;
	if (conversion->letter == 'c')
		print = print_character;
	else if (conversion_is_bare(conversion) && conversion->letter == 'x')
		print = print_bare_hex;
	else if (conversion_is_bare(conversion) && strchr("diu", conversion->letter))
		print = print_bare_decimal;
	return (struct piece){ print, .value = value };
}

PIECE_PRINTER(print_prefixed_hex)
{
	append_hex(printing->out, "0x", piece_value(piece, printing));
}

PIECE_PRINTER(print_bytes)
{
	buffer_append_string(printing->out, "ARRAY[");
	append_hex_bytes(printing->out, piece_contents(piece, printing), ", ");
	buffer_append_string(printing->out, "]");
}

// An array of characters may hold anything.
PIECE_PRINTER(print_characters)
{
	struct bytes contents = piece_contents(piece, printing);
	for (size_t i = 0; i < contents.size && contents.data[i]; i++) {
		if (!g_ascii_isprint(contents.data[i]) && !strchr("\t\n\v\f\r", contents.data[i])) {
			print_bytes(piece, conversion, printing);
			return;
		}
	}
	conversion_append_text(printing->out, conversion, contents);
}

struct piece compile_field_piece(struct compiler *compiler, const struct tep_format_field *field,
				 struct conversion *ret)
{
	static const char *const signed_by_size[] = { [1] = "hhd", [2] = "2hd", [4] = "d" };
	const struct trace_field *read = compile_field_name(compiler, field->name);
	conversion_parse("lu", ret);
	if (field->flags & TEP_FIELD_IS_ARRAY)
		return (struct piece){ field->flags & TEP_FIELD_IS_STRING ? print_characters
									  : print_bytes,
				       .field = read };
	const struct expression *value = compile_field_value(compiler, read);
	bool is_signed = field->flags & TEP_FIELD_IS_SIGNED;
	// A long often holds an address.
	if (field->flags & TEP_FIELD_IS_POINTER ||
	    (field->flags & TEP_FIELD_IS_LONG && (!is_signed || field->size == 4)))
		return (struct piece){ print_prefixed_hex, .value = value };
	if (is_signed)
		conversion_parse(((unsigned)field->size <= 4 ? signed_by_size[field->size] : NULL)
					 ?: "ld",
				 ret);
	return compile_number_piece(ret, value);
}
