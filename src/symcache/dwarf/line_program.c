#include "symcache/dwarf/line_program.h"

#include <dwarf.h>

#include "base/search.h"
#include "symcache/common/dwarf_cursor.h"

#define FIRST_STATE ((struct line_row){ .file = 1, .line = 1 })

struct machine {
	struct cursor code;
	bool big_endian;
	uint8_t instruction_size, line_range, first_special_opcode;
	int8_t line_base;
	struct bytes operand_counts; // Of the standard opcodes, from 1.

	struct line_row state;
	size_t first_row; // Of the open sequence.
	struct line_rows *out;
};

static bool read_header(struct machine *m, struct cursor section)
{
	size_t offset_size;
	m->code = cursor_unit(&section, m->big_endian, &offset_size);
	uint64_t version = cursor_unsigned(&m->code, 2, m->big_endian);
	cursor_bytes(&m->code, version >= 5 ? 2 : 0); // The sizes of addresses and segments.
	struct cursor header =
		cursor_slice(&m->code, cursor_unsigned(&m->code, offset_size, m->big_endian));
	m->instruction_size = cursor_u8(&header);
	cursor_bytes(&header, version >= 4 ? 2 : 1); // Operations per instruction, and is_stmt.
	m->line_base = (int8_t)cursor_u8(&header);
	m->line_range = cursor_u8(&header);
	m->first_special_opcode = cursor_u8(&header);
	m->operand_counts = cursor_bytes(&header, (uint64_t)m->first_special_opcode - 1);
	return !header.overrun && version >= 2 && version <= 5 && m->line_range;
}

static void end_sequence(struct machine *m)
{
	struct line_rows *out = m->out;
	uint64_t start =
		m->first_row < out->rows.count ? out->rows.items[m->first_row].elf_addr : 0;
	if (is_kept_code(start, m->state.elf_addr)) {
		range_map_add(&out->map, start, m->state.elf_addr, (uint32_t)out->sequences.count);
		*VECTOR_PUSH(&out->sequences) =
			(struct line_sequence){ m->first_row, out->rows.count };
		m->first_row = out->rows.count;
	}
	out->rows.count = m->first_row;
	out->discriminators.count = MIN(out->discriminators.count, out->rows.count);
	m->state = FIRST_STATE;
}

static void define_file(struct machine *m, struct cursor operation)
{
	struct file_name file = { .name = cursor_string(&operation) };
	file.folder = cursor_uleb128(&operation);
	*VECTOR_PUSH(&m->out->defined_files) = operation.overrun ? (struct file_name){ 0 } : file;
}

static void run_extended(struct machine *m)
{
	struct cursor operation = cursor_slice(&m->code, cursor_uleb128(&m->code));
	uint8_t opcode = cursor_u8(&operation);
	if (opcode == DW_LNE_end_sequence)
		end_sequence(m);
	else if (opcode == DW_LNE_set_address)
		m->state.elf_addr =
			cursor_unsigned(&operation, cursor_left(&operation), m->big_endian);
	else if (opcode == DW_LNE_define_file)
		define_file(m, operation);
	else if (opcode == DW_LNE_set_discriminator && m->out->keeps_discriminators)
		*VECTOR_REACH(&m->out->discriminators, m->out->rows.count) =
			(uint32_t)cursor_uleb128(&operation); // It holds for the next row alone.
}

static void advance_as_special(struct machine *m, uint8_t opcode)
{
	m->state.elf_addr += (uint64_t)((opcode - m->first_special_opcode) / m->line_range) *
			     m->instruction_size;
}

static void run_special(struct machine *m, uint8_t opcode)
{
	advance_as_special(m, opcode);
	m->state.line +=
		(uint32_t)(m->line_base + (opcode - m->first_special_opcode) % m->line_range);
	*VECTOR_PUSH(&m->out->rows) = m->state;
}

static void run_standard(struct machine *m, uint8_t opcode)
{
	switch (opcode) {
	case DW_LNS_copy:
		*VECTOR_PUSH(&m->out->rows) = m->state;
		break;
	case DW_LNS_advance_pc:
		m->state.elf_addr += cursor_uleb128(&m->code) * m->instruction_size;
		break;
	case DW_LNS_const_add_pc:
		advance_as_special(m, UINT8_MAX);
		break;
	case DW_LNS_fixed_advance_pc:
		m->state.elf_addr += cursor_unsigned(&m->code, 2, m->big_endian);
		break;
	case DW_LNS_advance_line:
		m->state.line += (uint32_t)cursor_leb128(&m->code, true);
		break;
	case DW_LNS_set_file:
		m->state.file = (uint32_t)cursor_uleb128(&m->code);
		break;
	default:
		for (uint8_t left = m->operand_counts.data[opcode - 1]; left; left--)
			cursor_uleb128(&m->code);
	}
}

bool line_rows_read(struct line_rows *rows, struct bytes bytes, bool big_endian)
{
	struct machine m = { .big_endian = big_endian, .state = FIRST_STATE, .out = rows };
	if (!read_header(&m, cursor_over(bytes.data, bytes.size)))
		return false;
	while (cursor_left(&m.code) && !m.code.overrun) {
		uint8_t opcode = cursor_u8(&m.code);
		if (opcode >= m.first_special_opcode)
			run_special(&m, opcode);
		else if (opcode)
			run_standard(&m, opcode);
		else
			run_extended(&m);
	}
	range_map_finish(&rows->map);
	return !m.code.overrun;
}

void line_rows_deinit(struct line_rows *rows)
{
	range_map_deinit(&rows->map);
	g_free(rows->sequences.items);
	g_free(rows->rows.items);
	g_free(rows->defined_files.items);
	g_free(rows->discriminators.items);
}

const struct line_row *line_rows_find(const struct line_rows *rows, uint64_t elf_addr)
{
	// Of functions that the linker folded into one, it kept the first.
	uint32_t number = range_map_lowest_item(&rows->map, elf_addr);
	if (number == RANGE_MAP_ABSENT)
		return NULL;
	struct line_sequence sequence = rows->sequences.items[number];
	size_t after = PARTITION_POINT(i, sequence.first_row + 1, sequence.end_row,
				       rows->rows.items[i].elf_addr <= elf_addr);
	return &rows->rows.items[after - 1];
}
