// A file that `perf inject --jit` made of one function of a jitdump. Its only unit has a line
// table, but does not say which addresses it covers.
#include <dwarf.h>

#include "base/code/frame_kind.h"
#include "base/code/tiers.h"
#include "symcache/common/dwarf_cursor.h"
#include "symcache/common/once.h"
#include "symcache/dwarf/line_table.h"
#include "symcache/runtimes/jitdump/source_dump.h"
#include "symcache/runtimes/python/trampoline.h"
#include "symcache/runtimes/runtime.h"

// Since perf 6.0 the code follows a program header, and the lines count from there.
#define CODE_START 0x80

struct injected_code {
	struct symcache_context *context;
	const struct module *module;
	const struct elf_file *binary;

	struct once lines_read;
	struct jit_lines lines;
};

static bool owns(const struct module *module, const struct elf_file *binary)
{
	return binary && frame_kind_of(module) == FRAME_GENERATED;
}

static void *open_code(struct symcache_context *context, const struct module *module,
		       const struct elf_file *binary)
{
	struct injected_code *code = g_new0(struct injected_code, 1);
	code->context = context;
	code->module = module;
	code->binary = binary;
	return code;
}

static void close_code(void *data)
{
	struct injected_code *code = data;
	jit_lines_deinit(&code->lines);
	g_free(code);
}

static void read_table(const struct elf_file *binary, struct line_table *table)
{
	SCOPED(elf_file_close) struct elf_file *file = elf_file_reopen(binary);
	struct elf_section section;
	if (!file || !elf_file_find_section(file, ".debug_line", &section))
		return;
	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	Dwarf_CU *unit;
	Dwarf_Die root;
	if (dwarf && !dwarf_get_units(dwarf, NULL, &unit, NULL, NULL, &root, NULL) &&
	    !dwarf_hasattr(&root, DW_AT_high_pc)) // Else the file is ours, and its DWARF is whole.
		line_table_read(table, &root,
				&(struct line_sections){ .lines = elf_section_bytes(file, &section),
							 .big_endian = is_big_endian(dwarf) });
	dwarf_end(dwarf);
}

static const char *file_of_row(const struct line_table *table, size_t row)
{
	return line_table_place(table, table->rows.rows.items[row].file, 0).file ?: "";
}

// Rows outside the function are what perf has made of spoilt names. It has then also left out as
// many true rows at the end, so a row holds only up to the next true one.
static void take_rows(struct jit_lines *lines, const struct line_table *table,
		      struct symbol function, uint64_t start)
{
	const struct line_row *rows = table->rows.rows.items;
	size_t count = table->rows.rows.count;
	bool has_spoilt_rows = false;
	for (size_t i = 0; i < count; i++) {
		size_t next = i + 1;
		while (next < count && rows[next].elf_addr - start > function.size)
			next++;
		has_spoilt_rows |= next > i + 1;
		uint64_t offset = rows[i].elf_addr - start;
		bool is_in_order = !lines->rows.count ||
				   offset >= lines->rows.items[lines->rows.count - 1].offset;
		bool holds = next <= i + 2 && (next < count || !has_spoilt_rows);
		const char *rest = next == i + 2 ? file_of_row(table, i + 1) : NULL;
		if (offset <= function.size && is_in_order)
			*VECTOR_PUSH(&lines->rows) = (struct jit_line){
				offset, rows[i].line,
				holds ? jit_lines_mend_file(function.name, file_of_row(table, i),
							    rest)
				      : NULL
			};
		i = next - 1;
	}
}

static struct bytes instructions_of(const struct injected_code *code, struct symbol function)
{
	struct bytes instructions = elf_file_bytes_from(code->binary, function.start);
	instructions.size = MIN(instructions.size, function.size);
	return instructions;
}

static void read_lines(struct injected_code *code, struct symbol function)
{
	uint64_t start = function.start;
	if (is_v8_name(function.name)) {
		// perf may have misread half of its lines.
		source_dump_read_lines(code->context, code->module->path,
				       instructions_of(code, function), &code->lines);
		// Some earlier versions of perf make up for V8's bias, and others do not.
		if (code->lines.rows.count || start < CODE_START)
			return;
		bool is_wide = code->binary->contents.data[EI_CLASS] == ELFCLASS64;
		start += is_wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	}
	struct line_table table = { 0 };
	read_table(code->binary, &table);
	take_rows(&code->lines, &table, function, start);
	line_table_deinit(&table);
}

static void describe(void *data, uint64_t address, struct symbol function,
		     struct source_frames *frames)
{
	struct injected_code *code = data;
	if (!code->context->options.lines || !function.name)
		return;
	if (once_begin(&code->lines_read)) {
		read_lines(code, function);
		once_end(&code->lines_read);
	}
	*VECTOR_PUSH(&frames->list) = jit_lines_find(&code->lines, address - function.start);
}

// perf cannot always make sense of CPython's tables.
static bool find_rule(void *data, uint64_t address, struct symbol function,
		      struct unwind_rule *rule)
{
	const struct injected_code *code = data;
	const struct python_trampoline *trampoline =
		python_trampoline_of(code->binary->machine, function);
	if (!trampoline || !python_trampoline_is(trampoline, instructions_of(code, function)))
		return false;
	*rule = python_trampoline_rule(trampoline, address - function.start);
	return true;
}

const struct runtime injected_runtime = {
	.owns = owns,
	.open = open_code,
	.close = close_code,
	.describe = describe,
	.find_rule = find_rule,
};
