#include "ingest/trace_text/compiler.h"

const struct trace_field *compile_field_name(struct compiler *compiler, const char *name)
{
	const struct trace_field *field = name ? trace_field_named(compiler->fields, name) : NULL;
	compiler->uses_more_fields |= compiler->field_used && compiler->field_used != field;
	compiler->field_used = field;
	return field ?: compiler_fail(compiler);
}

static const char *name_of_field(const struct tep_print_arg *argument)
{
	while (argument && argument->type == TEP_PRINT_TYPE)
		argument = argument->typecast.item;
	switch (argument ? argument->type : TEP_PRINT_NULL) {
	case TEP_PRINT_FIELD:
		return argument->field.name;
	case TEP_PRINT_STRING:
		return argument->string.string;
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
		return argument->bitmask.bitmask;
	case TEP_PRINT_DYNAMIC_ARRAY:
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return argument->dynarray.field ? argument->dynarray.field->name : NULL;
	default:
		return NULL;
	}
}

const struct trace_field *compile_field(struct compiler *compiler,
					const struct tep_print_arg *argument)
{
	return compile_field_name(compiler, name_of_field(argument));
}
