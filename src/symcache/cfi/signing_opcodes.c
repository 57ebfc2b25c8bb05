#include "symcache/cfi/signing_opcodes.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "symcache/common/dwarf_cursor.h"

// A digit is so many bytes, `n` a LEB128 number, and `b` a block with its size.
static const char *const operands[DW_CFA_advance_loc] = {
	[DW_CFA_nop] = "",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "nn",
	[DW_CFA_restore_extended] = "n",
	[DW_CFA_undefined] = "n",
	[DW_CFA_same_value] = "n",
	[DW_CFA_register] = "nn",
	[DW_CFA_remember_state] = "",
	[DW_CFA_restore_state] = "",
	[DW_CFA_def_cfa] = "nn",
	[DW_CFA_def_cfa_register] = "n",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "nb",
	[DW_CFA_offset_extended_sf] = "nn",
	[DW_CFA_def_cfa_sf] = "nn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "nn",
	[DW_CFA_val_offset_sf] = "nn",
	[DW_CFA_val_expression] = "nb",
	[CFA_SET_RA_STATE] = "nn",
	[CFA_NEGATE_RA_STATE_WITH_PC] = "",
	[DW_CFA_AARCH64_negate_ra_state] = "",
	[DW_CFA_GNU_args_size] = "n",
};

// NULL if it is not known.
static const char *operands_of(uint8_t opcode)
{
	if (opcode < DW_CFA_advance_loc)
		return operands[opcode];
	return opcode >= DW_CFA_offset && opcode < DW_CFA_restore ? "n" : "";
}

static void blank_instructions(struct cursor c)
{
	while (cursor_left(&c) && !c.overrun) {
		uint8_t *start = (uint8_t *)c.pos, opcode = cursor_u8(&c);
		const char *operand = operands_of(opcode);
		if (!operand)
			return;
		for (; *operand; operand++) {
			uint64_t size = g_ascii_isdigit(*operand) ? (uint64_t)(*operand - '0')
								  : cursor_uleb128(&c);
			cursor_bytes(&c, *operand == 'n' ? 0 : size);
		}
		if (!c.overrun &&
		    (opcode == CFA_SET_RA_STATE || opcode == CFA_NEGATE_RA_STATE_WITH_PC))
			memset(start, DW_CFA_nop, (size_t)(c.pos - start));
	}
}

// Moves past the place and size of a function's code, and its augmentation. False if those are
// unusual.
static bool skip_to_instructions(const Dwarf_CIE *common, struct cursor *c)
{
	if (!*common->augmentation)
		return cursor_take(c, 2, sizeof(uint64_t));
	// The encoding of addresses is the last thing that compilers write.
	size_t size = common->augmentation_data_size;
	if (*common->augmentation != 'z' || !strchr(common->augmentation, 'R') || !size ||
	    common->augmentation_data[size - 1] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return false;
	cursor_take(c, 2, sizeof(uint32_t));
	cursor_bytes(c, cursor_uleb128(c));
	return true;
}

void signing_opcodes_blank(const struct elf_file *file, Elf_Data *table, bool is_eh_frame)
{
	const unsigned char *identity = (const unsigned char *)elf_getident(file->elf, NULL);
	Dwarf_CFI_Entry entry, common;
	for (Dwarf_Off at = 0, unused;
	     table && !dwarf_next_cfi(identity, table, is_eh_frame, at, &at, &entry);) {
		if (dwarf_cfi_cie_p(&entry) ||
		    dwarf_next_cfi(identity, table, is_eh_frame, entry.fde.CIE_pointer, &unused,
				   &common) ||
		    !dwarf_cfi_cie_p(&common))
			continue;
		struct cursor c = { .pos = entry.fde.start, .end = entry.fde.end };
		if (skip_to_instructions(&common.cie, &c))
			blank_instructions(c);
	}
}
