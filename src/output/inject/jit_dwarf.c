#include "output/inject/jit_dwarf.h"

#include <dwarf.h>

#include "output/inject/perf_data_metadata.h"

#define VERSION 4
#define ARANGES_VERSION 2
#define ADDRESS_SIZE 8

enum {
	ABBREV_UNIT = 1,
	ABBREV_FUNCTION
};

#define APPEND_BYTES(out, ...)                                                                     \
	buffer_append(out, (const uint8_t[]){ __VA_ARGS__ },                                       \
		      sizeof((const uint8_t[]){ __VA_ARGS__ }))

void jit_dwarf_deinit(struct jit_dwarf *dwarf)
{
	buffer_deinit(&dwarf->abbrev);
	buffer_deinit(&dwarf->info);
	buffer_deinit(&dwarf->line);
	buffer_deinit(&dwarf->aranges);
}

// A number that is not negative comes out as valid in the unsigned form too.
static void append_leb128(struct buffer *out, int64_t value)
{
	for (; value < -64 || value >= 64; value >>= 7)
		APPEND_BYTES(out, (value & 0x7f) | 0x80);
	APPEND_BYTES(out, value & 0x7f);
}

static void append_text(struct buffer *out, const char *text)
{
	buffer_append(out, text, strlen(text) + 1);
}

// Returns the place of the length, for close_length().
static size_t open_length(struct buffer *out)
{
	append_u32(out, 0);
	return out->size - sizeof(uint32_t);
}

static void close_length(struct buffer *out, size_t place)
{
	uint32_t length = (uint32_t)(out->size - place - sizeof(length));
	memcpy(out->data + place, &length, sizeof(length));
}

static size_t open_unit(struct buffer *out, uint16_t version)
{
	size_t place = open_length(out);
	buffer_append(out, &version, sizeof(version));
	return place;
}

static void append_abbreviations(struct buffer *out)
{
	APPEND_BYTES(out, ABBREV_UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes);
	APPEND_BYTES(out, DW_AT_stmt_list, DW_FORM_sec_offset, DW_AT_name, DW_FORM_string);
	APPEND_BYTES(out, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data8, 0, 0);
	APPEND_BYTES(out, ABBREV_FUNCTION, DW_TAG_subprogram, DW_CHILDREN_no);
	APPEND_BYTES(out, DW_AT_name, DW_FORM_string);
	APPEND_BYTES(out, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data8, 0, 0);
	APPEND_BYTES(out, 0);
}

static void append_extent(struct buffer *out, uint64_t address, uint64_t size)
{
	append_u64(out, address);
	append_u64(out, size);
}

// Returns the files' numbers, by their interned names.
static GHashTable *append_line_header(struct buffer *out, const struct jit_lines *lines)
{
	size_t place = open_length(out);
	// Steps of one byte and one operation, all statements; then the range of the special
	// opcodes, which go unused, and the number of operands of each standard one.
	APPEND_BYTES(out, 1, 1, 1, 0, 1, DW_LNS_set_isa + 1, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1);
	APPEND_BYTES(out, 0); // No folders.
	GHashTable *numbers = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; i < lines->rows.count; i++) {
		void *file = (void *)lines->rows.items[i].file;
		if (!file || g_hash_table_contains(numbers, file))
			continue;
		g_hash_table_insert(numbers, file,
				    GUINT_TO_POINTER(g_hash_table_size(numbers) + 1));
		append_text(out, file);
		APPEND_BYTES(out, 0, 0, 0); // Its folder, time and size.
	}
	APPEND_BYTES(out, 0);
	close_length(out, place);
	return numbers;
}

static void append_step(struct buffer *out, uint8_t opcode, int64_t operand)
{
	if (!operand)
		return;
	APPEND_BYTES(out, opcode);
	append_leb128(out, operand);
}

static void append_line_table(struct buffer *out, uint64_t address, uint64_t size,
			      const struct jit_lines *lines)
{
	size_t place = open_unit(out, VERSION);
	g_autoptr(GHashTable) numbers = append_line_header(out, lines);
	APPEND_BYTES(out, 0, 1 + ADDRESS_SIZE, DW_LNE_set_address);
	append_u64(out, address);
	struct jit_line last = { .line = 1 };
	for (size_t i = 0; i < lines->rows.count; i++) {
		struct jit_line row = lines->rows.items[i];
		// Of several rows at an address, the last counts.
		if (i + 1 < lines->rows.count && lines->rows.items[i + 1].offset == row.offset)
			continue;
		row.line = row.file ? row.line : 0;
		if (row.file != last.file)
			append_step(out, DW_LNS_set_file,
				    GPOINTER_TO_UINT(g_hash_table_lookup(numbers, row.file)));
		append_step(out, DW_LNS_advance_pc, (int64_t)(row.offset - last.offset));
		append_step(out, DW_LNS_advance_line, (int64_t)row.line - last.line);
		APPEND_BYTES(out, DW_LNS_copy);
		last = row;
	}
	append_step(out, DW_LNS_advance_pc, (int64_t)(size - last.offset));
	APPEND_BYTES(out, 0, 1, DW_LNE_end_sequence);
	close_length(out, place);
}

static void append_range(struct buffer *out, size_t unit, uint64_t address, uint64_t size)
{
	size_t place = open_unit(out, ARANGES_VERSION);
	append_u32(out, (uint32_t)unit);
	APPEND_BYTES(out, ADDRESS_SIZE, 0);
	append_alignment(out, place, 2 * (size_t)ADDRESS_SIZE);
	append_extent(out, address, size);
	append_extent(out, 0, 0);
	close_length(out, place);
}

static const char *first_file(const struct jit_lines *lines)
{
	for (size_t i = 0; i < lines->rows.count; i++)
		if (lines->rows.items[i].file)
			return lines->rows.items[i].file;
	return NULL;
}

void jit_dwarf_add(struct jit_dwarf *dwarf, const char *name, uint64_t address, uint64_t size,
		   const struct jit_lines *lines)
{
	const char *file = first_file(lines);
	if (!file)
		return;
	if (!dwarf->abbrev.size)
		append_abbreviations(&dwarf->abbrev);
	struct buffer *info = &dwarf->info;
	size_t unit = open_unit(info, VERSION);
	append_u32(info, 0); // Its abbreviations.
	APPEND_BYTES(info, ADDRESS_SIZE, ABBREV_UNIT);
	append_u32(info, (uint32_t)dwarf->line.size);
	append_text(info, file);
	append_extent(info, address, size);
	APPEND_BYTES(info, ABBREV_FUNCTION);
	append_text(info, name);
	append_extent(info, address, size);
	APPEND_BYTES(info, 0);
	close_length(info, unit);
	append_line_table(&dwarf->line, address, size, lines);
	append_range(&dwarf->aranges, unit, address, size);
}
