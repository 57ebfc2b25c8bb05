#include "ingest/trace_text/expression.h"

#include <stdlib.h>

static uint64_t calculate(enum operation operation, uint64_t left, uint64_t right)
{
	// clang-format off
	switch (operation) {
	case OP_NOT:		return !right;
	case OP_INVERT:		return ~right;
	case OP_AND:		return left & right;
	case OP_OR:		return left | right;
	case OP_XOR:		return left ^ right;
	case OP_SHIFT_LEFT:	return left << right % 64;
	case OP_SHIFT_RIGHT:	return left >> right % 64;
	case OP_ADD:		return left + right;
	case OP_SUBTRACT:	return left - right;
	case OP_MULTIPLY:	return left * right;
	case OP_DIVIDE:		return right ? left / right : 0;
	case OP_REMAINDER:	return right ? left % right : 0;
	case OP_EQUAL:		return left == right;
	case OP_UNEQUAL:	return left != right;
	case OP_LESS:		return left < right;
	case OP_AT_MOST:	return left <= right;
	case OP_GREATER:	return left > right;
	default:		return left >= right;
	}
	// clang-format on
}

static uint64_t element_of(const struct trace_field *array, uint64_t index, struct payload *payload)
{
	uint64_t offset = MIN(index, UINT32_MAX) * array->integer_size;
	return payload_number(payload, payload_start(payload, array) + offset, array->integer_size);
}

uint64_t expression_work_out(const struct expression *expression, struct payload *payload)
{
	enum operation operation = expression->operation;
	if (operation == OP_LENGTH)
		return payload_contents(payload, expression->field).size;
	uint64_t left = expression_value(expression->left, payload);
	switch (operation) {
	case OP_ELEMENT:
		return element_of(expression->field, left, payload);
	case OP_CHOICE:
		return expression_value(left ? expression->right : expression->otherwise, payload);
	case OP_AND_ALSO:
		return left && expression_value(expression->right, payload);
	case OP_OR_ELSE:
		return left || expression_value(expression->right, payload);
	default:
		break;
	}
	uint64_t right = expression_value(expression->right, payload);
	payload->divided_by_zero |= !right && (operation == OP_DIVIDE || operation == OP_REMAINDER);
	return calculate(operation, left, right);
}

static const struct expression *constant(struct compiler *compiler, uint64_t value)
{
	return COMPILED(compiler, (struct expression){ OP_CONSTANT, .constant = value });
}

static bool is_constant(const struct expression *operand)
{
	return !operand || operand->operation == OP_CONSTANT;
}

// The kernel's macros expand to long sums of constants, which are worked out here.
static const struct expression *fold(struct compiler *compiler, struct expression expression)
{
	if (compiler->has_failed)
		return NULL;
	if (!is_constant(expression.left) || !is_constant(expression.right) ||
	    !is_constant(expression.otherwise))
		return COMPILED(compiler, expression);
	struct payload none = { 0 };
	uint64_t value = expression_work_out(&expression, &none);
	return none.divided_by_zero ? COMPILED(compiler, expression) : constant(compiler, value);
}

// Only a cast to a narrower type that we know changes a value.
static const struct expression *cast(struct compiler *compiler, const struct expression *value,
				     const char *type)
{
	static const char *const narrow_types[][5] = {
		{ "u8", "s8", "char", "unsigned char" },
		{ "u16", "s16", "short", "unsigned short" },
		{ "u32", "s32", "int", "unsigned int" },
	};
	for (unsigned i = 0; i < G_N_ELEMENTS(narrow_types); i++) {
		if (!type || !g_strv_contains(narrow_types[i], type))
			continue;
		const struct expression *mask = constant(compiler, (UINT64_C(1) << (8 << i)) - 1);
		return fold(compiler, (struct expression){ OP_AND, .left = value, .right = mask });
	}
	return value;
}

static const struct expression *compile_element(struct compiler *compiler,
						const struct tep_print_arg_op *op)
{
	const struct expression element = { OP_ELEMENT, compile_field(compiler, op->left),
					    .left = compile_expression(compiler, op->right) };
	if (compiler->has_failed)
		return NULL;
	g_autofree char *type = NULL;
	if (op->left->type == TEP_PRINT_TYPE && g_str_has_suffix(op->left->typecast.type, " *"))
		type = g_strndup(op->left->typecast.type, strlen(op->left->typecast.type) - 2);
	return cast(compiler, COMPILED(compiler, element), type);
}

bool is_choice(const struct tep_print_arg *argument)
{
	return argument->type == TEP_PRINT_OP && g_strcmp0(argument->op.op, "?") == 0 &&
	       argument->op.right && argument->op.right->type == TEP_PRINT_OP;
}

static const struct expression *compile_operator(struct compiler *compiler,
						 const struct tep_print_arg *argument)
{
	static const char *const signs[] = {
		[OP_AND_ALSO] = "&&", [OP_OR_ELSE] = "||",    [OP_NOT] = "!",
		[OP_INVERT] = "~",    [OP_AND] = "&",	      [OP_OR] = "|",
		[OP_XOR] = "^",	      [OP_SHIFT_LEFT] = "<<", [OP_SHIFT_RIGHT] = ">>",
		[OP_ADD] = "+",	      [OP_SUBTRACT] = "-",    [OP_MULTIPLY] = "*",
		[OP_DIVIDE] = "/",    [OP_REMAINDER] = "%",   [OP_EQUAL] = "==",
		[OP_UNEQUAL] = "!=",  [OP_LESS] = "<",	      [OP_AT_MOST] = "<=",
		[OP_GREATER] = ">",   [OP_AT_LEAST] = ">=",
	};
	const struct tep_print_arg_op *op = &argument->op;
	if (g_strcmp0(op->op, "[") == 0)
		return compile_element(compiler, op);
	struct expression made = { OP_CHOICE, .left = compile_expression(compiler, op->left) };
	if (is_choice(argument)) {
		made.right = compile_expression(compiler, op->right->op.left);
		made.otherwise = compile_expression(compiler, op->right->op.right);
		return fold(compiler, made);
	}
	made.right = compile_expression(compiler, op->right);
	for (made.operation = OP_AND_ALSO; made.operation <= OP_AT_LEAST; made.operation++)
		if (g_strcmp0(op->op, signs[made.operation]) == 0)
			return fold(compiler, made);
	return compiler_fail(compiler);
}

// The parser drops the quotes of a character. A name that only the kernel knew is 0.
static uint64_t atom_value(const char *atom)
{
	bool is_character = strlen(atom) == 1 && !g_ascii_isdigit(*atom);
	return is_character ? (uint8_t)*atom : strtoull(atom, NULL, 0);
}

const struct expression *compile_field_value(struct compiler *compiler,
					     const struct trace_field *field)
{
	return COMPILED(compiler, (struct expression){ OP_FIELD, .field = field });
}

static const struct expression *compile_nested(struct compiler *compiler,
					       const struct tep_print_arg *argument)
{
	switch (argument->type) {
	case TEP_PRINT_NULL: // What is left of a sign.
		return constant(compiler, 0);
	case TEP_PRINT_ATOM:
		return constant(compiler, atom_value(argument->atom.atom ?: ""));
	case TEP_PRINT_FIELD:
		return compile_field_value(compiler, compile_field(compiler, argument));
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return COMPILED(compiler,
				(struct expression){ OP_LENGTH,
						     .field = compile_field(compiler, argument) });
	case TEP_PRINT_TYPE:
		return cast(compiler, compile_expression(compiler, argument->typecast.item),
			    argument->typecast.type);
	case TEP_PRINT_OP:
		return compile_operator(compiler, argument);
	case TEP_PRINT_DYNAMIC_ARRAY:
	case TEP_PRINT_FUNC:
		return compiler_fail(compiler);
	default: // A text.
		return constant(compiler, 0);
	}
}

const struct expression *compile_expression(struct compiler *compiler,
					    const struct tep_print_arg *argument)
{
	if (!argument || compiler->nesting == MOST_NESTING)
		return compiler_fail(compiler);
	compiler->nesting++;
	const struct expression *made = compile_nested(compiler, argument);
	compiler->nesting--;
	return made;
}
