#include "output/text/json_stream.h"

#include "base/vector.h"
#include "output/text/number_text.h"
#include "output/text/pieces.h"

#define NUMBERS_PER_PIECE 32768
#define MILLION 1000000

// The text since the piece before, and then some numbers.
struct piece {
	size_t text_end;
	struct number_array numbers;
};

struct json_stream {
	struct buffer text;
	VECTOR(struct piece) pieces;
	bool needs_comma;
};

struct json_stream *json_stream_create(void)
{
	return g_new0(struct json_stream, 1);
}

void json_stream_destroy(struct json_stream *stream)
{
	buffer_deinit(&stream->text);
	g_free(stream->pieces.items);
	g_free(stream);
}

void json_stream_open(struct json_stream *stream, const char *key, char bracket)
{
	buffer_append(&stream->text, ",", stream->needs_comma);
	if (key)
		buffer_printf(&stream->text, "\"%s\":", key);
	buffer_append(&stream->text, &bracket, 1);
	stream->needs_comma = false;
}

void json_stream_close(struct json_stream *stream, char bracket)
{
	buffer_append(&stream->text, &bracket, 1);
	stream->needs_comma = true;
}

void json_stream_members(struct json_stream *stream, json_t *object)
{
	buffer_append(&stream->text, ",", stream->needs_comma);
	json_append(&stream->text, object, JSON_COMPACT | JSON_EMBED);
	stream->needs_comma = true;
}

void json_stream_numbers(struct json_stream *stream, const char *key, struct number_array numbers)
{
	json_stream_open(stream, key, '[');
	for (size_t done = 0; done < numbers.count; done += NUMBERS_PER_PIECE) {
		buffer_append(&stream->text, ",", done > 0);
		struct piece piece = { stream->text.size, numbers };
		piece.numbers.first += done;
		piece.numbers.count = MIN(numbers.count - done, NUMBERS_PER_PIECE);
		*VECTOR_PUSH(&stream->pieces) = piece;
	}
	json_stream_close(stream, ']');
}

static void append_number(struct buffer *out, int64_t number, bool is_in_millionths)
{
	if (number == NUMBER_NULL) {
		buffer_append_string(out, "null");
		return;
	}
	uint64_t magnitude = (uint64_t)ABS(number);
	append_digits(out, number < 0, is_in_millionths ? magnitude / MILLION : magnitude, ' ', 0);
	if (is_in_millionths && magnitude % MILLION) {
		buffer_append(out, ".", 1);
		append_unsigned(out, magnitude % MILLION, '0', 6);
	}
}

static void make_piece(void *context, size_t index, struct buffer *out)
{
	const struct json_stream *stream = context;
	const struct piece *piece = &stream->pieces.items[index];
	size_t text_start = index ? piece[-1].text_end : 0;
	buffer_append(out, stream->text.data + text_start, piece->text_end - text_start);
	const struct number_array *numbers = &piece->numbers;
	g_autofree int64_t *values = g_new(int64_t, numbers->count);
	if (numbers->count)
		numbers->fill(numbers->context, numbers->first, numbers->count, values);
	for (size_t i = 0; i < numbers->count; i++) {
		buffer_append(out, ",", i > 0);
		append_number(out, values[i], numbers->is_in_millionths);
	}
}

struct error *json_stream_write(struct json_stream *stream, struct pool *pool, int fd)
{
	buffer_append_string(&stream->text, "\n");
	*VECTOR_PUSH(&stream->pieces) = (struct piece){ .text_end = stream->text.size };
	return pieces_write(pool, stream->pieces.count, make_piece, stream, fd);
}
