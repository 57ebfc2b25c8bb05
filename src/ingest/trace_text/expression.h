// The arithmetic in a print format. As in libtraceevent, all of it is on 64 unsigned bits.
#pragma once

#include "ingest/trace_text/compiler.h"

enum operation {
	OP_CONSTANT,
	OP_FIELD,
	OP_LENGTH,  // Of the contents of `field`.
	OP_ELEMENT, // The one at the index `left`.
	OP_CHOICE,  // left ? right : otherwise
	OP_AND_ALSO,
	OP_OR_ELSE,
	OP_NOT,
	OP_INVERT,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_EQUAL,
	OP_UNEQUAL,
	OP_LESS,
	OP_AT_MOST,
	OP_GREATER,
	OP_AT_LEAST,
};

struct expression {
	enum operation operation;
	const struct trace_field *field;
	uint64_t constant;
	const struct expression *left, *right, *otherwise; // One operand is on the right.
};

const struct expression *compile_expression(struct compiler *compiler,
					    const struct tep_print_arg *argument);
const struct expression *compile_field_value(struct compiler *compiler,
					     const struct trace_field *field);
// Whether it is `a ? b : c`. If so, `op.right` has b and c as its left and right.
bool is_choice(const struct tep_print_arg *argument);

uint64_t expression_work_out(const struct expression *expression, struct payload *payload);

static inline uint64_t expression_value(const struct expression *expression,
					struct payload *payload)
{
	if (expression->operation == OP_FIELD)
		return payload_number(payload, expression->field->offset, expression->field->size);
	return expression->operation == OP_CONSTANT ? expression->constant
						    : expression_work_out(expression, payload);
}
