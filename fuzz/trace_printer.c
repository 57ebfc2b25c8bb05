// Compiles a tracepoint's print format and prints a sample with it. libtraceevent's parser may die
// of text that is no format, which is why a child process tries it first. So here the input only
// chooses among the pieces of a format, and its rest is the sample.
#include <sanitizer/lsan_interface.h>

#include "ingest/format/format_spelling.h"
#include "ingest/format/format_trial.h"
#include "ingest/trace_text/trace_printer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define CHOOSE(c, ...)                                                                             \
	({                                                                                         \
		static const char *const choices[] = { __VA_ARGS__ };                              \
		choices[cursor_u8(c) % G_N_ELEMENTS(choices)];                                     \
	})

#define FIELD_COUNT 4
#define MOST_DEPTH 4

static void add_field(GString *text, struct cursor *c, unsigned index)
{
	const char *declaration =
		CHOOSE(c, "int f@", "unsigned long f@", "char f@[16]", "u32 f@[4]", "void * f@",
		       "char f@[]", "__data_loc char[] f@", "__rel_loc u64[] f@");
	const char *size = strstr(declaration, "_loc")
				   ? "4"
				   : CHOOSE(c, "4", "8", "1", "2", "0", "3", "6", "16", "28");
	unsigned offset = cursor_u8(c) % 64;
	g_string_append_printf(text, "\tfield:%s;\toffset:%u;\tsize:%s;\tsigned:%d;\n", declaration,
			       offset, size, cursor_u8(c) % 2);
	g_string_replace(text, "@", (char[]){ (char)('0' + index), 0 }, 0);
}

// In a pattern, # is another argument and @ the number of a field.
static void add_argument(GString *text, struct cursor *c, unsigned depth)
{
	const char *pattern =
		depth == MOST_DEPTH
			? "REC->f@"
			: CHOOSE(c, "REC->f@", "__get_str(f@)", "__get_rel_str(f@)", "0", "8", "65",
				 "0xffffffffffffffff", "\"text\"", "'c'", "(#) + (#)", "(#) - (#)",
				 "(#) * (#)", "(#) / REC->f@", "(#) % REC->f@", "(#) << (#)",
				 "(#) >> (#)", "(#) & (#)", "(#) ^ (#)", "(#) && (#)", "(#) || (#)",
				 "(#) <= (#)", "!(#)", "~(#)", "-(#)", "(#) ? (#) : (#)", "(u8)(#)",
				 "REC->f@[#]", "((u16 *)REC->f@)[#]", "__get_dynamic_array(f@)",
				 "__get_dynamic_array_len(f@)", "__get_bitmask(f@)",
				 "__get_cpumask(f@)", "__print_hex(#, #)", "__print_array(#, #, #)",
				 "__print_flags(#, \"|\", { 1, \"a\" }, { 6, \"b\" }, { X, \"\" })",
				 "__print_symbolic(#, { 0, \"zero\" }, { -1, \"all\" })");
	for (; *pattern; pattern++) {
		if (*pattern == '#')
			add_argument(text, c, depth + 1);
		else if (*pattern == '@')
			g_string_append_c(text, (char)('0' + cursor_u8(c) % FIELD_COUNT));
		else
			g_string_append_c(text, *pattern);
	}
}

static GString *make_format(struct cursor *c)
{
	GString *text = g_string_new("name: made\nID: 1\nformat:\n\tfield:unsigned short "
				     "common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n");
	for (unsigned i = 0; i < FIELD_COUNT; i++)
		add_field(text, c, i);
	g_string_append(text, "\nprint fmt: \"");
	unsigned count = 1 + cursor_u8(c) % 3;
	for (unsigned i = 0; i < count; i++) {
		g_string_append(text, CHOOSE(c, "%", "a literal of some length %", "\\n%%%"));
		g_string_append(text, CHOOSE(c, "", "", "-9", "#020", "+.3", "*", ".*", "99999.0"));
		g_string_append(text, CHOOSE(c, "s", "s", "s", "d", "hhi", "lu", "llx", "X", "o",
					     "c", "p", "pS", "pMR", "pI4h", "pI6c", "pi6", "pISpc",
					     "pUL", "phC", "q"));
	}
	g_string_append_c(text, '"');
	for (count += cursor_u8(c) % 2; count; count--) {
		g_string_append(text, ", ");
		add_argument(text, c, 0);
	}
	return g_string_append_c(text, '\n');
}

static void print(const struct trace_printer *printer, struct bytes raw)
{
	struct buffer out = { 0 };
	buffer_append_string(&out, "before");
	bool fits = trace_printer_print(printer, raw, NULL, &out);
	g_assert(strlen(buffer_as_string(&out)) == out.size);
	g_assert(fits ? g_str_has_prefix((char *)out.data, "before")
		      : out.size == strlen("before"));
	g_assert(out.size < 65536 + 128 * raw.size);
	buffer_deinit(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor c = cursor_over(data, size);
	uint8_t choice = cursor_u8(&c);
	const struct trace_abi abi = { choice & 1, choice & 2 ? 4 : 8 };
	g_autoptr(GString) text = make_format(&c);
	tep_set_loglevel(TEP_LOG_NONE);
	struct tep_handle *tep = tep_alloc();
	tep_set_file_bigendian(tep, abi.is_big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tep, abi.long_size);
	const struct trace_format format = { "fuzz", .text = { (uint8_t *)text->str, text->len } };
	__lsan_disable(); // It leaks what it had made of a format that it gives up on.
	struct tep_event *event = format_parse(tep, &format);
	__lsan_enable();

	struct arena arena = { 0 };
	const struct trace_fields fields = trace_fields_parse(
		(struct bytes){ (uint8_t *)text->str, text->len }, 1, abi, &arena);
	g_autoptr(GHashTable) strings = kernel_strings_parse((struct bytes){ data, size });
	const struct trace_printer *printer =
		event ? trace_printer_compile(event, &fields, strings, &arena) : NULL;
	tep_free(tep);
	if (printer && cursor_left(&c))
		print(printer, (struct bytes){ c.pos, cursor_left(&c) });
	arena_deinit(&arena);

	// Our own step before the parser takes any text.
	g_string_append_len(text, (const char *)data, (gssize)size);
	g_string_free(format_respell((struct bytes){ (uint8_t *)text->str, text->len }), TRUE);
	return 0;
}
