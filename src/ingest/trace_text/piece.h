// A piece prints one value of a sample. Compiling it has chosen its function, and has looked up
// all that does not depend on the sample.
#pragma once

#include "ingest/trace_text/conversion.h"
#include "ingest/trace_text/expression.h"
#include "ingest/trace_text/trace_printer.h"

// One sample on its way to text.
struct printing {
	struct payload payload;
	struct buffer *out;
	const struct function_namer *namer;
};

struct piece;
typedef void piece_printer(const struct piece *piece, const struct conversion *conversion,
			   struct printing *printing);

// Defines one. Not each needs all that it gets.
#define PIECE_PRINTER(name)                                                                        \
	static void name(const struct piece *piece G_GNUC_UNUSED,                                  \
			 const struct conversion *conversion G_GNUC_UNUSED,                        \
			 struct printing *printing G_GNUC_UNUSED)

struct named_value {
	int64_t value; // Negative if only the kernel knew it.
	struct bytes name;
};

// A printer uses those members that it needs.
struct piece {
	piece_printer *print;
	const struct expression *value;
	const struct trace_field *field;
	const char *text; // A constant, a separator, or the letters after %p.
	union {
		struct {
			const struct named_value *names;
			size_t name_count;
		};
		struct {
			const struct piece *then, *otherwise;
		};
		const struct expression *element_size;
		GHashTable *kernel_strings;
	};
};

// For %d and its like, and %c.
struct piece compile_number_piece(const struct conversion *conversion,
				  const struct expression *value);
// For %s.
struct piece compile_text_piece(struct compiler *compiler, const struct tep_print_arg *argument);
// For %p. Moves `format`, which is at the letter after that, past those that belong to it.
struct piece compile_pointer_piece(struct compiler *compiler, const char **format,
				   const struct tep_print_arg *argument);
// For a field of which only the type is known. Gives the conversion that goes with it.
struct piece compile_field_piece(struct compiler *compiler, const struct tep_format_field *field,
				 struct conversion *ret);

static inline uint64_t piece_value(const struct piece *piece, struct printing *printing)
{
	return expression_value(piece->value, &printing->payload);
}

static inline struct bytes piece_contents(const struct piece *piece, struct printing *printing)
{
	return payload_contents(&printing->payload, piece->field);
}

void append_hex(struct buffer *out, const char *prefix, uint64_t value);
// Two digits for each.
void append_hex_bytes(struct buffer *out, struct bytes bytes, const char *separator);
