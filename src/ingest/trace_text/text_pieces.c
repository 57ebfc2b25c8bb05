// The pieces for %s: strings, and what the kernel's __print_*() and __get_*() macros give.
#include <stdlib.h>

#include "ingest/trace_text/piece.h"

PIECE_PRINTER(print_nothing)
{
}

PIECE_PRINTER(print_constant)
{
	conversion_append_text(printing->out, conversion, piece->names->name);
}

PIECE_PRINTER(print_string)
{
	struct bytes contents = piece_contents(piece, printing);
	if (contents.size)
		conversion_append_text(printing->out, conversion, contents);
}

PIECE_PRINTER(print_kernel_string)
{
	uint64_t address = piece_value(piece, printing);
	const char *text = g_hash_table_lookup(piece->kernel_strings, &address);
	if (text)
		buffer_append_string(printing->out, text);
	else
		append_hex(printing->out, "", address);
}

PIECE_PRINTER(print_choice)
{
	const struct piece *chosen = piece_value(piece, printing) ? piece->then : piece->otherwise;
	chosen->print(chosen, conversion, printing);
}

PIECE_PRINTER(print_flags)
{
	uint64_t left = piece_value(piece, printing);
	const char *separator = "";
	for (size_t i = 0; i < piece->name_count; i++) {
		const struct named_value *flag = &piece->names[i];
		uint64_t bits = (uint64_t)flag->value;
		if (flag->value < 0 && !left) { // It is the name for no flag at all.
			conversion_append_text(printing->out, conversion, flag->name);
			return;
		}
		if (flag->value <= 0 || (left & bits) != bits)
			continue;
		buffer_append_string(printing->out, separator);
		conversion_append_text(printing->out, conversion, flag->name);
		separator = piece->text;
		left &= ~bits;
	}
	if (left) {
		buffer_append_string(printing->out, separator);
		append_hex(printing->out, "0x", left);
	}
}

PIECE_PRINTER(print_symbol)
{
	uint64_t value = piece_value(piece, printing);
	for (size_t i = 0; i < piece->name_count; i++) {
		if ((uint64_t)piece->names[i].value == value) {
			conversion_append_text(printing->out, conversion, piece->names[i].name);
			return;
		}
	}
	append_hex(printing->out, "0x", value);
}

PIECE_PRINTER(print_hex)
{
	struct payload *payload = &printing->payload;
	append_hex_bytes(printing->out,
			 payload_bytes(payload, payload_start(payload, piece->field),
				       piece_value(piece, printing)),
			 piece->text);
}

PIECE_PRINTER(print_array)
{
	struct payload *payload = &printing->payload;
	uint64_t start = payload_start(payload, piece->field), count = piece_value(piece, printing);
	uint64_t size = expression_value(piece->element_size, payload);
	payload->overrun |= !size || size > sizeof(uint64_t) || size & (size - 1);
	buffer_append_string(printing->out, "{");
	for (uint64_t i = 0; i < count && !payload->overrun; i++)
		append_hex(printing->out, i ? ",0x" : "0x",
			   payload_number(payload, start + i * size, size));
	buffer_append_string(printing->out, "}");
}

// The least significant is at 0.
static uint8_t mask_byte(const struct printing *printing, struct bytes mask, size_t index)
{
	return mask.data[printing->payload.is_big_endian ? mask.size - 1 - index : index];
}

// As in "00000001,0000000f".
PIECE_PRINTER(print_bitmask)
{
	struct bytes mask = piece_contents(piece, printing);
	for (size_t i = mask.size; i--;) {
		uint8_t byte = mask_byte(printing, mask, i);
		append_hex_bytes(printing->out, (struct bytes){ &byte, 1 }, "");
		buffer_append_string(printing->out, i && i % 4 == 0 ? "," : "");
	}
}

// As in "0-3,8".
PIECE_PRINTER(print_cpu_list)
{
	struct bytes mask = piece_contents(piece, printing);
	const char *separator = "";
	for (size_t bit = 0, first = 0; bit <= mask.size * 8; bit++) {
		if (bit < mask.size * 8 && mask_byte(printing, mask, bit / 8) >> bit % 8 & 1)
			continue;
		if (first < bit) {
			buffer_printf(printing->out, "%s%zu", separator, first);
			separator = ",";
		}
		if (first + 1 < bit)
			buffer_printf(printing->out, "-%zu", bit - 1);
		first = bit + 1;
	}
}

static int64_t value_of_name(const char *name)
{
	// Old kernels leave these in their formats. Each list counts from 0.
	static const char *const enums[][11] = {
		{ "HI_SOFTIRQ", "TIMER_SOFTIRQ", "NET_TX_SOFTIRQ", "NET_RX_SOFTIRQ",
		  "BLOCK_SOFTIRQ", "IRQ_POLL_SOFTIRQ", "TASKLET_SOFTIRQ", "SCHED_SOFTIRQ",
		  "HRTIMER_SOFTIRQ", "RCU_SOFTIRQ" },
		{ "HRTIMER_NORESTART", "HRTIMER_RESTART" },
	};
	if (g_ascii_isdigit(*name))
		return (int64_t)strtoull(name, NULL, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(enums); i++)
		for (int value = 0; enums[i][value]; value++)
			if (strcmp(name, enums[i][value]) == 0)
				return value;
	return -1;
}

static struct bytes copy_name(struct compiler *compiler, const char *name)
{
	name = name ?: "";
	return (struct bytes){ (const uint8_t *)arena_strdup(compiler->arena, name), strlen(name) };
}

static struct piece compile_names(struct compiler *compiler, piece_printer *print,
				  const struct tep_print_arg *value,
				  const struct tep_print_flag_sym *list, const char *separator)
{
	struct piece piece = { print, compile_expression(compiler, value),
			       .text = arena_strdup(compiler->arena, separator ?: "") };
	for (const struct tep_print_flag_sym *item = list; item; item = item->next)
		piece.name_count++;
	struct named_value *names =
		ARENA_NEW(compiler->arena, struct named_value, piece.name_count);
	piece.names = names;
	for (const struct tep_print_flag_sym *item = list; item; item = item->next)
		*names++ = (struct named_value){ value_of_name(item->value ?: ""),
						 copy_name(compiler, item->str) };
	return piece;
}

static struct piece compile_string(struct compiler *compiler, const struct tep_print_arg *argument)
{
	const struct trace_field *field = compile_field(compiler, argument);
	if (field && field->kind == TRACE_INTEGER &&
	    field->size == (unsigned)tep_get_long_size(compiler->event->tep))
		return (struct piece){ print_kernel_string, compile_field_value(compiler, field),
				       .kernel_strings = compiler->kernel_strings };
	return (struct piece){ print_string, .field = field };
}

static struct piece compile_choice(struct compiler *compiler, const struct tep_print_arg_op *op)
{
	struct piece piece = { print_choice, .value = compile_expression(compiler, op->left) };
	compiler->nesting++;
	piece.then = COMPILED(compiler, compile_text_piece(compiler, op->right->op.left));
	piece.otherwise = COMPILED(compiler, compile_text_piece(compiler, op->right->op.right));
	compiler->nesting--;
	return piece;
}

struct piece compile_text_piece(struct compiler *compiler, const struct tep_print_arg *argument)
{
	const struct piece nothing = { .print = print_nothing };
	compiler->has_failed |= !argument;
	if (compiler->has_failed)
		return nothing;
	switch (argument->type) {
	case TEP_PRINT_ATOM: {
		struct named_value constant = { .name = copy_name(compiler, argument->atom.atom) };
		return (struct piece){ print_constant, .names = COMPILED(compiler, constant) };
	}
	case TEP_PRINT_FIELD:
	case TEP_PRINT_STRING:
		return compile_string(compiler, argument);
	case TEP_PRINT_FLAGS:
		return compile_names(compiler, print_flags, argument->flags.field,
				     argument->flags.flags, argument->flags.delim);
	case TEP_PRINT_SYMBOL:
		return compile_names(compiler, print_symbol, argument->symbol.field,
				     argument->symbol.symbols, NULL);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return (struct piece){ print_hex, compile_expression(compiler, argument->hex.size),
				       compile_field(compiler, argument->hex.field),
				       .text = argument->type == TEP_PRINT_HEX ? " " : "" };
	case TEP_PRINT_INT_ARRAY:
		return (struct piece){
			print_array, compile_expression(compiler, argument->int_array.count),
			compile_field(compiler, argument->int_array.field),
			.element_size = compile_expression(compiler, argument->int_array.el_size)
		};
	case TEP_PRINT_BITMASK:
		return (struct piece){ print_bitmask, .field = compile_field(compiler, argument) };
	case TEP_PRINT_CPUMASK:
		return (struct piece){ print_cpu_list, .field = compile_field(compiler, argument) };
	default:
		return is_choice(argument) ? compile_choice(compiler, &argument->op) : nothing;
	}
}
