#include "profile/diff/diff_match.h"

enum name_flag {
	NAME_INLINED = 1 << 0,
	NAME_IN_KERNEL = 1 << 1,
	NAME_IN_GUEST = 1 << 2,
};

static struct key_value name_of(const struct key_source *source)
{
	struct function_identity identity =
		function_identity(source->site.function, SAME_ACROSS_BUILDS);
	return (struct key_value){
		.number = identity.is_inlined * NAME_INLINED | identity.in_kernel * NAME_IN_KERNEL |
			  identity.in_guest * NAME_IN_GUEST,
		.text = identity.name,
		.offset = identity.offset,
	};
}

static void format_name(struct buffer *out, const struct key_value *value,
			const struct key_settings *settings)
{
	const struct module module = { .in_kernel = value->number & NAME_IN_KERNEL,
				       .in_guest = value->number & NAME_IN_GUEST };
	const struct profile_function function = { &module, value->text, value->offset,
						   .is_inlined = value->number & NAME_INLINED };
	sort_key_named("function")
		->format(out, &(struct key_value){ .function = &function }, settings);
}

const struct sort_key lasting_symbol_key = {
	.name = "symbol",
	.title = "Symbol",
	.kind = KEY_OF_FUNCTION,
	.needs = NEEDS_SYMBOLS,
	.value_of = name_of,
	.format = format_name,
};

static struct key_value binary_of(const struct key_source *source)
{
	return (struct key_value){ .text = module_lasting_name(source->site.function->module) };
}

static void format_binary(struct buffer *out, const struct key_value *value,
			  const struct key_settings *settings)
{
	sort_key_named("dso")->format(out, value, settings);
}

const struct sort_key lasting_dso_key = {
	.name = "dso",
	.title = "Shared Object",
	.kind = KEY_OF_FUNCTION,
	.value_of = binary_of,
	.format = format_binary,
};
