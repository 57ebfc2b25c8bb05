#include "ingest/trace_text/trace_printer.h"

#include <stdlib.h>

#include "base/vector.h"
#include "ingest/trace_text/piece.h"

// Literals are copied in blocks of this size, which takes no call.
#define BLOCK_SIZE 16

struct step {
	struct bytes literal; // Can be read to the end of its last block.
	struct conversion conversion;
	const struct expression *star;	      // NULL if the conversion has none.
	struct piece piece;		      // The last step has none.
	const struct trace_field *only_field; // NULL unless the piece depends on just one.
	bool is_direct;			      // The piece gets that field as it is.
};

struct trace_printer {
	bool is_big_endian;
	const struct step *steps;
	const struct step *field_steps; // Also for a sample for which the format divides by zero.
};

struct step_list {
	VECTOR(struct step) steps;
	struct buffer literal; // Of the next step.
};

static void add_step(struct compiler *compiler, struct step_list *list, struct step step)
{
	size_t size = list->literal.size;
	memset(buffer_reserve(&list->literal, BLOCK_SIZE), 0, BLOCK_SIZE);
	step.literal =
		(struct bytes){ arena_copy(compiler->arena, list->literal.data, size + BLOCK_SIZE),
				size };
	list->literal.size = 0;
	*VECTOR_PUSH(&list->steps) = step;
}

static const struct step *finish_steps(struct compiler *compiler, struct step_list *list)
{
	add_step(compiler, list, (struct step){ 0 });
	g_autofree struct step *steps = list->steps.items;
	buffer_deinit(&list->literal);
	return arena_copy(compiler->arena, steps, list->steps.count * sizeof(*steps));
}

static const struct step *compile_fields(struct compiler *compiler, const char *heading)
{
	struct step_list list = { 0 };
	buffer_append_string(&list.literal, heading);
	for (const struct tep_format_field *field = compiler->event->format.fields; field;
	     field = field->next) {
		buffer_printf(&list.literal, " %s=", field->name);
		struct step step = { 0 };
		step.piece = compile_field_piece(compiler, field, &step.conversion);
		add_step(compiler, &list, step);
	}
	return finish_steps(compiler, &list);
}

// Up to the next conversion, which it returns.
static const char *take_literal(const char *format, struct buffer *literal)
{
	for (; *format && (format[0] != '%' || format[1] == '%'); format++) {
		char character = *format;
		if (character == '%' || (character == '\\' && format[1])) {
			char next = *++format;
			character = next == 'n'	  ? '\n'
				    : next == 't' ? '\t'
				    : next == 'r' ? '\r'
						  : next;
		}
		buffer_append(literal, &character, 1);
	}
	return format;
}

// NULL once there are no more.
static const struct tep_print_arg *take_argument(const struct tep_print_arg **arguments)
{
	const struct tep_print_arg *first = *arguments;
	*arguments = first ? first->next : NULL;
	return first;
}

// `format` is after the %. Returns what follows the conversion.
static const char *compile_conversion(struct compiler *compiler, const char *format,
				      const struct tep_print_arg **arguments, struct step *ret)
{
	compiler->field_used = NULL;
	compiler->uses_more_fields = false;
	format = conversion_parse(format, &ret->conversion);
	if (ret->conversion.star)
		ret->star = compile_expression(compiler, take_argument(arguments));
	const struct tep_print_arg *argument = take_argument(arguments);
	char letter = ret->conversion.letter;
	if (letter == 's')
		ret->piece = compile_text_piece(compiler, argument);
	else if (letter == 'p')
		ret->piece = compile_pointer_piece(compiler, &format, argument);
	else if (letter && strchr("cdiuxXo", letter))
		ret->piece = compile_number_piece(&ret->conversion,
						  compile_expression(compiler, argument));
	else
		compiler_fail(compiler);
	while (argument && argument->type == TEP_PRINT_TYPE)
		argument = argument->typecast.item;
	ret->only_field = compiler->uses_more_fields || ret->star ? NULL : compiler->field_used;
	ret->is_direct = argument && argument->type == TEP_PRINT_FIELD;
	return format;
}

// NULL if it makes no sense.
static const struct step *compile_format(struct compiler *compiler)
{
	const char *format = compiler->event->print_fmt.format ?: "";
	const struct tep_print_arg *arguments = compiler->event->print_fmt.args;
	struct step_list list = { 0 };
	while (*(format = take_literal(format, &list.literal))) {
		struct step step = { 0 };
		format = compile_conversion(compiler, format + 1, &arguments, &step);
		add_step(compiler, &list, step);
	}
	const struct step *steps = finish_steps(compiler, &list);
	return compiler->has_failed ? NULL : steps;
}

const struct trace_printer *trace_printer_compile(struct tep_event *event,
						  const struct trace_fields *fields,
						  GHashTable *kernel_strings, struct arena *arena)
{
	struct compiler compiler = { event, fields, kernel_strings, .arena = arena };
	bool was_parsed = !(event->flags & TEP_EVENT_FL_FAILED);
	struct trace_printer printer = {
		.is_big_endian = tep_is_file_bigendian(event->tep),
		.field_steps = compile_fields(&compiler, was_parsed ? "" : "[FAILED TO PARSE]"),
	};
	if (compiler.has_failed)
		return NULL;
	printer.steps = (was_parsed ? compile_format(&compiler) : NULL) ?: printer.field_steps;
	return COMPILED(&compiler, printer);
}

static void run(const struct step *step, struct printing *printing)
{
	for (struct buffer *out = printing->out;; step++) {
		struct bytes literal = step->literal;
		uint8_t *at = buffer_reserve(out, literal.size + BLOCK_SIZE);
		for (size_t done = 0; done < literal.size; done += BLOCK_SIZE)
			memcpy(at + done, literal.data + done, BLOCK_SIZE);
		out->size += literal.size;
		if (!step->piece.print)
			return;
		if (G_LIKELY(!step->star)) {
			step->piece.print(&step->piece, &step->conversion, printing);
			continue;
		}
		const struct conversion conversion = conversion_with_star(
			step->conversion, (int)expression_value(step->star, &printing->payload));
		step->piece.print(&step->piece, &conversion, printing);
	}
}

bool trace_printer_print(const struct trace_printer *printer, struct bytes raw,
			 const struct function_namer *namer, struct buffer *out)
{
	size_t start = out->size;
	struct printing printing = { { raw, .is_big_endian = printer->is_big_endian }, out, namer };
	run(printer->steps, &printing);
	if (printing.payload.divided_by_zero) {
		out->size = start;
		run(printer->field_steps, &printing);
	}
	if (printing.payload.overrun)
		out->size = start;
	return !printing.payload.overrun;
}

static bool print_direct(const struct step *step, const struct trace_field *field,
			 struct printing *printing)
{
	while (step->piece.print && !(step->is_direct && step->only_field == field))
		step++;
	if (!step->piece.print)
		return false;
	if (g_str_has_suffix((const char *)step->literal.data, "0x"))
		buffer_append_string(printing->out, "0x");
	step->piece.print(&step->piece, &step->conversion, printing);
	return true;
}

// What follows "name=", if the last word of the step's literal starts so. Else NULL.
static const char *after_name(const struct step *step, bool is_first, const char *name)
{
	const char *literal = (const char *)step->literal.data, *blank = strrchr(literal, ' ');
	const char *word = blank ? blank + 1 : is_first ? literal : "";
	size_t length = strlen(name);
	return strncmp(word, name, length) == 0 && word[length] == '=' ? word + length + 1 : NULL;
}

// Up to the format's next blank, but for a comma before that.
static bool print_named(const struct step *first, const struct trace_field *field,
			struct printing *printing)
{
	const struct step *step = first;
	const char *text = NULL;
	while (step->piece.print && !(text = after_name(step, step == first, field->name)))
		step++;
	if (!text)
		return false;
	for (; step->piece.print && !strchr(text, ' ');
	     text = (const char *)(++step)->literal.data) {
		if (step->only_field != field)
			return false;
		buffer_append_string(printing->out, text);
		step->piece.print(&step->piece, &step->conversion, printing);
	}
	size_t length = strcspn(text, " \n");
	buffer_append(printing->out, text, length - (length && text[length - 1] == ','));
	return true;
}

bool trace_printer_print_field(const struct trace_printer *printer, struct bytes raw,
			       const struct trace_field *field, bool is_raw,
			       const struct function_namer *namer, struct buffer *out)
{
	size_t start = out->size;
	struct printing printing = { { raw, .is_big_endian = printer->is_big_endian }, out, namer };
	bool is_printed = (is_raw ? print_direct : print_named)(printer->steps, field, &printing) &&
			  !printing.payload.overrun && !printing.payload.divided_by_zero;
	out->size = is_printed ? out->size : start;
	return is_printed;
}

// A line reads: 0xffffffff81234567 : "text\n"
static void add_kernel_string(GHashTable *strings, const char *line)
{
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);
	if (!g_str_has_prefix(rest, " : \"") || !g_str_has_suffix(rest + 4, "\""))
		return;
	size_t length = strlen(rest + 4) - (g_str_has_suffix(rest + 4, "\\n\"") ? 3 : 1);
	g_hash_table_insert(strings, g_memdup2(&address, sizeof(address)),
			    g_strndup(rest + 4, length));
}

GHashTable *kernel_strings_parse(struct bytes text)
{
	GHashTable *strings = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
	g_autofree char *copy = g_strndup((const char *)text.data, text.size);
	for (char *rest = copy; rest;)
		add_kernel_string(strings, strsep(&rest, "\n"));
	return strings;
}
