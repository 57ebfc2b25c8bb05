// The parsers of src/symcache that take plain bytes. The first byte chooses one.
#include <elf.h>

#include "symcache/cfi/plain_rules.h"
#include "symcache/dwarf/line_program.h"
#include "symcache/dwarf/unit_ranges.h"
#include "symcache/symbols/text_symbols.h"

#define MOST_LOOKUPS 64
#define INDEX_SIZE 20 // Of the seed's .eh_frame_hdr, which its entries follow.

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void look_up_symbols(const struct symbol_table *table)
{
	SCOPED(demangler_destroy) struct demangler *demangler = demangler_create(DEMANGLE_NONE);
	for (size_t i = 0; i < MIN(table->map.ranges.count, MOST_LOOKUPS); i++) {
		uint64_t address = table->map.ranges.items[i].start;
		struct symbol found = symbol_table_find(table, demangler, address);
		g_assert_true(!found.name || (*found.name && address - found.start < found.size));
	}
}

static void try_kallsyms(struct bytes input)
{
	struct kallsyms list = { 0 };
	kallsyms_parse(&list, (char *)input.data, input.size);
	look_up_symbols(&list.kernel);
	for (size_t i = 0; i < MIN(list.modules.count, MOST_LOOKUPS); i++)
		kallsyms_table_at(&list, list.modules.items[i].text_start);
	kallsyms_deinit(&list);
}

static void try_perf_map(struct bytes input)
{
	struct undated_code code = { 0 };
	perf_map_parse(&code, (char *)input.data, input.size);
	for (size_t i = 0; i < MIN(code.pieces.count, MOST_LOOKUPS); i++) {
		const struct code_piece *piece = &code.pieces.items[i];
		g_assert_true(undated_code_find(&code, piece->end - 1) == piece);
	}
	undated_code_deinit(&code);
}

static void try_template_arguments(struct bytes input)
{
	SCOPED(demangler_destroy) struct demangler *demangler = demangler_create(DEMANGLE_SHORT);
	const char *name = (const char *)input.data;
	// Only the JVM's descriptors grow, and most for the letter Z.
	size_t most = input.size * (strchr(name, ';') ? strlen("boolean, ") : 1);
	if (name[0] != '_') // Mangled names are libiberty's.
		g_assert_cmpuint(strlen(demangle_dwarf_name(demangler, name)), <=, most);
}

static void try_line_program(struct bytes input)
{
	struct line_rows rows = { 0 };
	line_rows_read(&rows, input, false);
	for (size_t i = 0; i < MIN(rows.map.ranges.count, MOST_LOOKUPS); i++)
		g_assert_nonnull(line_rows_find(&rows, rows.map.ranges.items[i].end - 1));
	line_rows_deinit(&rows);
}

static void try_unit_ranges(struct bytes input)
{
	struct unit_ranges ranges;
	struct range_map map = { 0 };
	unit_ranges_init(&ranges, input, false);
	unit_ranges_add_to(&ranges, 0, &map, 0);
	range_map_deinit(&map);
	unit_ranges_deinit(&ranges);
}

// The input is .eh_frame_hdr and what follows it. The code lies just below.
static void try_unwind_table(struct bytes input)
{
	GElf_Phdr segment = { .p_vaddr = 0x2000, .p_filesz = input.size };
	const struct elf_file file = { .contents = input,
				       .machine = EM_X86_64,
				       .segments = { &segment, 1, 1 },
				       .eh_frame_hdr_addr = segment.p_vaddr,
				       .eh_frame_addr = segment.p_vaddr + INDEX_SIZE,
				       .eh_frame_size = input.size };
	struct unwind_rule rule;
	for (uint64_t i = 0; i < MOST_LOOKUPS; i++)
		plain_rule_find(&file, 0x1000 + i, &rule);
	struct range_map functions = { 0 };
	plain_rule_list_extents(&file, &functions);
	range_map_deinit(&functions);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const parsers[])(struct bytes input) = {
		try_kallsyms,	  try_perf_map,	   try_template_arguments,
		try_line_program, try_unit_ranges, try_unwind_table,
	};
	if (!size)
		return 0;
	g_autofree uint8_t *copy = g_malloc0(size); // The text parsers write to it, and need a NUL.
	memcpy(copy, data + 1, size - 1);
	parsers[data[0] % G_N_ELEMENTS(parsers)]((struct bytes){ copy, size - 1 });
	return 0;
}
