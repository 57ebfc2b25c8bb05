// A file that `perf inject --jit` made of one function of a jitdump. Its only unit has a line
// table, but does not say which addresses it covers.
#include <dwarf.h>

#include "base/code/frame_kind.h"
#include "base/code/tiers.h"
#include "symcache/common/once.h"
#include "symcache/dwarf/line_table.h"
#include "symcache/runtimes/python/trampoline.h"
#include "symcache/runtimes/runtime.h"

// Since perf 6.0 the code follows a program header, and the lines count from there.
#define CODE_START 0x80

struct injected_code {
	const struct elf_file *binary;
	bool wants_lines;

	struct once lines_read;
	struct line_table lines;
};

static bool owns(const struct module *module, const struct elf_file *binary)
{
	return binary && frame_kind_of(module) == FRAME_GENERATED;
}

static void *open_code(struct symcache_context *context, const struct module *module G_GNUC_UNUSED,
		       const struct elf_file *binary)
{
	struct injected_code *code = g_new0(struct injected_code, 1);
	code->binary = binary;
	code->wants_lines = context->options.lines;
	return code;
}

static void close_code(void *data)
{
	struct injected_code *code = data;
	line_table_deinit(&code->lines);
	g_free(code);
}

static void read_lines(struct injected_code *code)
{
	SCOPED(elf_file_close) struct elf_file *file = elf_file_reopen(code->binary);
	struct elf_section section;
	if (!file || !elf_file_find_section(file, ".debug_line", &section))
		return;
	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	Dwarf_CU *unit;
	Dwarf_Die root;
	if (dwarf && !dwarf_get_units(dwarf, NULL, &unit, NULL, NULL, &root, NULL) &&
	    !dwarf_hasattr(&root, DW_AT_high_pc)) // Else the file is ours, and its DWARF is whole.
		line_table_read(&code->lines, &root, elf_section_bytes(file, &section));
	dwarf_end(dwarf);
}

static void describe(void *data, uint64_t address, struct symbol function,
		     struct source_frames *frames)
{
	struct injected_code *code = data;
	// Some earlier versions of perf make up for V8's bias, and others do not.
	bool is_biased = function.name && is_v8_name(function.name);
	if (!code->wants_lines || (is_biased && function.start < CODE_START))
		return;
	if (once_begin(&code->lines_read)) {
		read_lines(code);
		once_end(&code->lines_read);
	}
	size_t bias = code->binary->contents.data[EI_CLASS] == ELFCLASS64 ? sizeof(Elf64_Ehdr)
									  : sizeof(Elf32_Ehdr);
	*VECTOR_PUSH(&frames->list) =
		line_table_find(&code->lines, address + (is_biased ? bias : 0));
}

// perf cannot always make sense of CPython's tables.
static bool find_rule(void *data, uint64_t address, struct symbol function,
		      struct unwind_rule *rule)
{
	const struct injected_code *code = data;
	const struct python_trampoline *trampoline =
		python_trampoline_of(code->binary->machine, function);
	struct bytes instructions = elf_file_bytes_from(code->binary, function.start);
	instructions.size = MIN(instructions.size, function.size);
	if (!trampoline || !python_trampoline_is(trampoline, instructions))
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
