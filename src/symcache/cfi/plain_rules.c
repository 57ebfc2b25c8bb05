#include "symcache/cfi/plain_rules.h"

#include <dwarf.h>

#include "arch/arch.h"
#include "base/search.h"
#include "symcache/cfi/signing_opcodes.h"
#include "symcache/common/dwarf_cursor.h"

#define USUAL_ADDRESS_ENCODING (DW_EH_PE_pcrel | DW_EH_PE_sdata4)
#define OPERAND_MASK 0x3f // Three instructions carry their operand in the opcode.
#define MOST_REMEMBERED_ROWS 4

// Where a register is: at an offset from the CFA that is not 0, or one of these.
#define UNCHANGED 0
#define UNDEFINED INT64_MIN
#define UNUSUAL INT64_MAX

struct row {
	uint64_t cfa_register;
	int64_t cfa_offset, fp, return_address;
};

struct machine {
	const struct arch *arch;
	uint64_t code_factor, data_factor, return_register;
	uint64_t location;
	struct row row, initial, remembered[MOST_REMEMBERED_ROWS];
	unsigned remembered_count;
	bool gave_up;
};

static struct cursor cursor_at(const struct elf_file *file, uint64_t elf_addr)
{
	uint64_t offset;
	return elf_file_offset_of(file, elf_addr, &offset) ? cursor_from(file->contents, offset)
							   : (struct cursor){ .overrun = true };
}

static uint64_t plus(uint64_t base, uint32_t signed_offset)
{
	return base + (uint64_t)(int32_t)signed_offset;
}

// The address of the last entry that starts at or below `elf_addr`, by .eh_frame_hdr; or 0.
static uint64_t search_entry(const struct elf_file *file, uint64_t elf_addr)
{
	static const uint8_t usual_header[] = { 1, USUAL_ADDRESS_ENCODING, DW_EH_PE_udata4,
						DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	uint64_t base = file->eh_frame_hdr_addr;
	struct cursor c = cursor_at(file, base);
	struct bytes header = cursor_bytes(&c, sizeof(usual_header));
	cursor_u32(&c); // Where .eh_frame is.
	uint32_t count = cursor_u32(&c);
	const unaligned_u32 *pairs = cursor_take(&c, count, 2 * sizeof(*pairs));
	if (c.overrun || memcmp(header.data, usual_header, header.size) != 0)
		return 0;
	size_t after = PARTITION_POINT(i, 0, count, plus(base, pairs[2 * i]) <= elf_addr);
	return after ? plus(base, pairs[2 * after - 1]) : 0;
}

static struct cursor entry_at(const struct elf_file *file, uint64_t elf_addr)
{
	struct cursor c = cursor_at(file, elf_addr);
	return cursor_slice(&c, cursor_u32(&c));
}

static void place(struct machine *m, uint64_t number, int64_t where)
{
	if (number == m->arch->fp)
		m->row.fp = where == UNDEFINED ? UNCHANGED : where;
	else if (number == m->return_register)
		m->row.return_address = where;
	else
		m->gave_up |= number == m->arch->sp || number == m->arch->exception_register;
}

static void save(struct machine *m, uint64_t number, struct cursor *c, bool is_signed)
{
	int64_t offset = (int64_t)(cursor_leb128(c, is_signed) * m->data_factor);
	place(m, number, offset && offset == (int16_t)offset ? offset : UNUSUAL);
}

static void restore(struct machine *m, uint64_t number)
{
	place(m, number, number == m->arch->fp ? m->initial.fp : m->initial.return_address);
}

static void run_extended(struct machine *m, struct cursor *c, uint8_t opcode)
{
	switch (opcode) {
	case DW_CFA_nop:
		break;
	case DW_CFA_advance_loc1:
		m->location += cursor_u8(c) * m->code_factor;
		break;
	case DW_CFA_advance_loc2:
		m->location += cursor_u16(c) * m->code_factor;
		break;
	case DW_CFA_advance_loc4:
		m->location += cursor_u32(c) * m->code_factor;
		break;
	case DW_CFA_def_cfa:
		m->row.cfa_register = cursor_uleb128(c);
		m->row.cfa_offset = (int64_t)cursor_uleb128(c);
		break;
	case DW_CFA_def_cfa_register:
		m->row.cfa_register = cursor_uleb128(c);
		break;
	case DW_CFA_def_cfa_offset:
		m->row.cfa_offset = (int64_t)cursor_uleb128(c);
		break;
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		save(m, cursor_uleb128(c), c, opcode == DW_CFA_offset_extended_sf);
		break;
	case DW_CFA_restore_extended:
		restore(m, cursor_uleb128(c));
		break;
	case DW_CFA_undefined:
		place(m, cursor_uleb128(c), UNDEFINED);
		break;
	case DW_CFA_remember_state:
		m->gave_up |= m->remembered_count == MOST_REMEMBERED_ROWS;
		m->remembered[m->remembered_count++ % MOST_REMEMBERED_ROWS] = m->row;
		break;
	case DW_CFA_restore_state:
		m->gave_up |= !m->remembered_count;
		m->row = m->remembered[--m->remembered_count % MOST_REMEMBERED_ROWS];
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb128(c);
		break;
	case CFA_SET_RA_STATE:
		cursor_uleb128(c);
		cursor_leb128(c, true);
		__attribute__((fallthrough));
	case CFA_NEGATE_RA_STATE_WITH_PC:
	case DW_CFA_AARCH64_negate_ra_state: // The unwinder always strips signatures.
		m->gave_up |= !arch_signs_returns(m->arch);
		break;
	default:
		m->gave_up = true;
	}
}

static void run(struct machine *m, struct cursor c, uint64_t elf_addr)
{
	while (cursor_left(&c) && !c.overrun && !m->gave_up && m->location <= elf_addr) {
		uint8_t opcode = cursor_u8(&c), operand = opcode & OPERAND_MASK;
		if (opcode - operand == DW_CFA_advance_loc)
			m->location += operand * m->code_factor;
		else if (opcode - operand == DW_CFA_offset)
			save(m, operand, &c, false);
		else if (opcode - operand == DW_CFA_restore)
			restore(m, operand);
		else
			run_extended(m, &c, opcode);
	}
	m->gave_up |= c.overrun;
}

// Compilers write "zR", or with exceptions "zPLR", and on AArch64 perhaps "B" after either. V8
// writes "zLR".
static bool is_usual_augmentation(const char *letters, struct bytes data)
{
	if (!g_str_has_prefix(letters, "zR") && !g_str_has_prefix(letters, "zPLR") &&
	    !g_str_has_prefix(letters, "zLR"))
		return false;
	const char *rest = strchr(letters, 'R') + 1;
	return (!*rest || !strcmp(rest, "B")) && data.size &&
	       data.data[data.size - 1] == USUAL_ADDRESS_ENCODING;
}

static void run_common_entry(struct machine *m, struct cursor c)
{
	uint32_t id = cursor_u32(&c);
	uint8_t version = cursor_u8(&c);
	const char *augmentation = cursor_string(&c);
	m->code_factor = cursor_uleb128(&c);
	m->data_factor = cursor_leb128(&c, true);
	m->return_register = version == 1 ? cursor_u8(&c) : cursor_uleb128(&c);
	struct bytes data = cursor_bytes(&c, cursor_uleb128(&c));
	m->gave_up = id || (version != 1 && version != 3) ||
		     !is_usual_augmentation(augmentation, data) ||
		     m->return_register >= CFI_REGISTER_COUNT;
	m->row = (struct row){
		.cfa_register = NO_REGISTER,
		.return_address = m->return_register == m->arch->link ? UNCHANGED : UNUSUAL,
	};
	run(m, c, UINT64_MAX);
	m->initial = m->row;
}

static bool compile(const struct machine *m, struct unwind_rule *rule)
{
	const struct row *row = &m->row;
	if (m->gave_up || (row->cfa_register != m->arch->sp && row->cfa_register != m->arch->fp))
		return false;
	if (row->return_address == UNDEFINED) {
		*rule = (struct unwind_rule){ .kind = RULE_OUTERMOST };
		return true;
	}
	*rule = (struct unwind_rule){
		.kind = row->cfa_register == m->arch->sp ? RULE_FROM_SP : RULE_FROM_FP,
		.cfa_offset = (int32_t)row->cfa_offset,
		.fp_offset = (int16_t)row->fp,
		.ra_offset = (int16_t)row->return_address,
	};
	return rule->cfa_offset == row->cfa_offset && row->fp != UNUSUAL &&
	       row->return_address != UNUSUAL;
}

// After its size and the distance back to its common entry, an entry has its code's place and size.
// Returns the latter, and leaves `c` at the instructions.
static uint64_t read_extent(struct machine *m, struct cursor *c, uint64_t entry_addr)
{
	m->location = plus(entry_addr + 8, cursor_u32(c));
	uint64_t size = cursor_u32(c);
	cursor_bytes(c, cursor_uleb128(c));
	return size;
}

// Readies `m` for the entry that covers `elf_addr`, whose instructions `c` then has. Returns the
// size of its code, or 0 if there is none.
static uint64_t open_entry(const struct elf_file *file, uint64_t elf_addr, struct machine *m,
			   struct cursor *c)
{
	*m = (struct machine){ .arch = arch_of(file->machine) };
	uint64_t entry_addr = m->arch && file->eh_frame_hdr_addr ? search_entry(file, elf_addr) : 0;
	if (!entry_addr)
		return 0;
	*c = entry_at(file, entry_addr);
	run_common_entry(m, entry_at(file, entry_addr + 4 - cursor_u32(c)));
	uint64_t size = read_extent(m, c, entry_addr);
	return elf_addr - m->location < size ? size : 0;
}

bool plain_rule_find(const struct elf_file *file, uint64_t elf_addr, struct unwind_rule *rule)
{
	struct machine m;
	struct cursor c;
	if (!open_entry(file, elf_addr, &m, &c))
		return false;
	run(&m, c, elf_addr);
	return compile(&m, rule);
}

bool plain_rule_in_table(uint16_t elf_machine, struct bytes eh_frame, uint64_t table_addr,
			 uint64_t address, struct unwind_rule *rule)
{
	struct machine m = { .arch = arch_of(elf_machine) };
	for (struct cursor all = cursor_from(eh_frame, 0); m.arch && cursor_left(&all);) {
		uint64_t offset = eh_frame.size - cursor_left(&all);
		struct cursor c = cursor_slice(&all, cursor_u32(&all));
		uint32_t distance = cursor_u32(&c);
		if (c.overrun)
			return false;
		uint64_t size = distance ? read_extent(&m, &c, table_addr + offset) : 0;
		uint64_t start = m.location;
		if (address - start >= size)
			continue;
		struct cursor common = cursor_from(eh_frame, offset + 4 - distance);
		run_common_entry(&m, cursor_slice(&common, cursor_u32(&common)));
		m.location = start;
		run(&m, c, address);
		return compile(&m, rule);
	}
	return false;
}

bool plain_rule_extent(const struct elf_file *file, uint64_t elf_addr, uint64_t *start,
		       uint64_t *size)
{
	struct machine m;
	struct cursor c;
	uint64_t found = open_entry(file, elf_addr, &m, &c);
	if (!found || m.gave_up)
		return false;
	*start = m.location;
	*size = found;
	return true;
}

void plain_rule_list_extents(const struct elf_file *file, struct range_map *map)
{
	const struct arch *arch = arch_of(file->machine);
	for (uint64_t at = 0; arch && at < file->eh_frame_size;) {
		uint64_t entry_addr = file->eh_frame_addr + at;
		struct cursor c = entry_at(file, entry_addr);
		if (!cursor_left(&c))
			break;
		at += 4 + cursor_left(&c);
		uint32_t to_common_entry = cursor_u32(&c);
		if (!to_common_entry)
			continue;
		struct machine m = { .arch = arch };
		run_common_entry(&m, entry_at(file, entry_addr + 4 - to_common_entry));
		uint64_t size = read_extent(&m, &c, entry_addr);
		if (size && !m.gave_up)
			range_map_add(map, m.location, m.location + size, 0);
	}
	range_map_finish(map);
}
