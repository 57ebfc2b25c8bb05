#include "symcache/cfi/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <pthread.h>
#include <stdlib.h>

#include "arch/arch.h"
#include "symcache/cfi/signing_opcodes.h"
#include "symcache/common/dwarf_cursor.h"
#include "symcache/elf/debug_sections.h"

struct cfi_table {
	struct elf_file *file; // A copy of its own.
	Dwarf *dwarf;	       // Only for .debug_frame, and then the owner of `cfi`.
	Dwarf_CFI *cfi;
	pthread_mutex_t lock; // Guards `cfi`.
};

// Linkers leave the entries of discarded functions in .debug_frame, at address 0. libdw would take
// a long one for the real code that it overlaps, so they are made empty.
static void empty_discarded_entries(const struct elf_file *file, Elf_Data *data)
{
	if (!data)
		return;
	const unsigned char *identity = (const unsigned char *)elf_getident(file->elf, NULL);
	size_t address_size = identity[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	Dwarf_CFI_Entry entry;
	for (Dwarf_Off at = 0; !dwarf_next_cfi(identity, data, false, at, &at, &entry);) {
		if (dwarf_cfi_cie_p(&entry))
			continue;
		struct cursor c = { .pos = entry.fde.start, .end = entry.fde.end };
		uint64_t start = cursor_unsigned(&c, address_size, false);
		void *size = (void *)cursor_take(&c, 1, address_size);
		if (size && !start)
			memset(size, 0, address_size);
	}
}

// Where .eh_frame_hdr follows .eh_frame, as gold has it, libdw misses that index and parses every
// entry. If it finds no section of the name, it takes the index from the program headers.
static Dwarf_CFI *open_by_late_index(struct elf_file *file)
{
	struct elf_section entries, index;
	if (!file->eh_frame_hdr_addr || !elf_file_find_section(file, ".eh_frame", &entries) ||
	    !elf_file_find_section(file, ".eh_frame_hdr", &index) ||
	    elf_ndxscn(index.handle) < elf_ndxscn(entries.handle))
		return NULL;
	GElf_Shdr nameless = entries.header;
	nameless.sh_name = 0;
	gelf_update_shdr(entries.handle, &nameless);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(file->elf);
	gelf_update_shdr(entries.handle, &entries.header);
	return cfi;
}

static struct cfi_table *open_table(const struct elf_file *original, bool is_debug_frame)
{
	const struct arch *arch = arch_of(original->machine);
	struct elf_file *file = arch ? elf_file_reopen(original) : NULL;
	if (!file)
		return NULL;
	elf_file_drop_descriptor(file);
	struct cfi_table *table = g_new0(struct cfi_table, 1);
	table->file = file;
	if (is_debug_frame) {
		debug_sections_prepare(file, NEED_FRAMES);
		table->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
		Elf_Data *entries = debug_section_edit(file, "debug_frame");
		empty_discarded_entries(file, entries);
		if (arch_signs_returns(arch))
			signing_opcodes_blank(file, entries, false);
		table->cfi = dwarf_getcfi(table->dwarf);
	} else if (arch_signs_returns(arch)) {
		signing_opcodes_blank(file, debug_section_edit(file, "eh_frame"), true);
		table->cfi = dwarf_getcfi_elf(file->elf);
	} else {
		table->cfi = open_by_late_index(file) ?: dwarf_getcfi_elf(file->elf);
	}
	if (table->cfi)
		return table;
	cfi_table_close(table);
	return NULL;
}

struct cfi_table *cfi_table_open_eh_frame(const struct elf_file *file)
{
	return open_table(file, false);
}

struct cfi_table *cfi_table_open_debug_frame(const struct elf_file *file)
{
	return file->has_debug_frame ? open_table(file, true) : NULL;
}

void cfi_table_close(struct cfi_table *table)
{
	if (!table)
		return;
	if (table->dwarf)
		dwarf_end(table->dwarf);
	else
		dwarf_cfi_end(table->cfi);
	elf_file_close(table->file);
	g_free(table);
}

static struct cfi_expression copy_expression(const Dwarf_Op *ops, size_t count)
{
	struct cfi_op *copy = g_new(struct cfi_op, count);
	for (size_t i = 0; i < count; i++)
		copy[i] = (struct cfi_op){ ops[i].atom, ops[i].number, ops[i].number2,
					   ops[i].offset };
	return (struct cfi_expression){ copy, (uint32_t)count };
}

// libdw turns every kind of rule into a location expression. This turns them back.
static struct cfi_register read_register(Dwarf_Frame *frame, int number)
{
	Dwarf_Op space[3], *ops;
	size_t count;
	if (dwarf_frame_register(frame, number, space, &ops, &count))
		return (struct cfi_register){ .location = CFI_UNDEFINED };
	if (!count)
		return (struct cfi_register){ .location = ops ? CFI_UNDEFINED : CFI_UNCHANGED };
	if (count == 1 && ops[0].atom == DW_OP_regx)
		return (struct cfi_register){ .location = CFI_IN_REGISTER,
					      .offset = (int64_t)ops[0].number };
	if (ops[0].atom == DW_OP_call_frame_cfa &&
	    (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst)))
		return (struct cfi_register){ .location = CFI_AT_OFFSET,
					      .offset = count == 2 ? (int64_t)ops[1].number : 0 };
	bool is_value = ops[count - 1].atom == DW_OP_stack_value;
	return (struct cfi_register){ .location = is_value ? CFI_IS_EXPRESSION : CFI_AT_EXPRESSION,
				      .expression = copy_expression(ops, count - is_value) };
}

static bool read_frame(Dwarf_Frame *frame, const struct arch *arch, struct cfi_row *row)
{
	Dwarf_Op *cfa;
	size_t cfa_count;
	int return_register = dwarf_frame_info(frame, NULL, NULL, &row->is_signal_frame);
	if (return_register < 0 || return_register >= CFI_REGISTER_COUNT ||
	    dwarf_frame_cfa(frame, &cfa, &cfa_count) || !cfa_count)
		return false;
	row->return_register = (uint8_t)return_register;
	row->cfa = copy_expression(cfa, cfa_count);

	for (int number = 0; number < CFI_REGISTER_COUNT; number++) {
		struct cfi_register *saved = &row->registers[number];
		*saved = (struct cfi_register){ .location = CFI_UNDEFINED };
		if (arch->followed >> number & 1 || number == return_register)
			*saved = read_register(frame, number);
		bool is_unmentioned =
			saved->location == CFI_UNDEFINED || saved->location == CFI_UNCHANGED;
		if (is_unmentioned && number == arch->sp) {
			saved->location = CFI_IS_EXPRESSION;
			saved->expression =
				copy_expression(&(Dwarf_Op){ .atom = DW_OP_call_frame_cfa }, 1);
		} else if (is_unmentioned && (arch->callee_saved >> number & 1)) {
			saved->location = CFI_UNCHANGED; // libdw's defaults for x86-64 miss rbx.
		}
	}
	return true;
}

bool cfi_table_read_row(struct cfi_table *table, uint64_t elf_addr, struct cfi_row *row)
{
	Dwarf_Frame *frame = NULL;
	pthread_mutex_lock(&table->lock);
	bool found = !dwarf_cfi_addrframe(table->cfi, elf_addr, &frame);
	if (found) {
		found = read_frame(frame, arch_of(table->file->machine), row);
		free(frame);
	}
	pthread_mutex_unlock(&table->lock);
	return found;
}

void cfi_row_deinit(struct cfi_row *row)
{
	g_free((void *)row->cfa.ops);
	for (size_t i = 0; i < CFI_REGISTER_COUNT; i++)
		g_free((void *)row->registers[i].expression.ops);
}

static bool compile_slot(const struct cfi_register *saved, bool may_be_unchanged, int16_t *offset)
{
	*offset = (int16_t)(saved->location == CFI_AT_OFFSET ? saved->offset : 0);
	if (saved->location == CFI_UNCHANGED)
		return may_be_unchanged;
	return *offset && *offset == saved->offset;
}

static bool is_the_cfa(const struct cfi_register *saved)
{
	return saved->location == CFI_IS_EXPRESSION && saved->expression.count == 1 &&
	       saved->expression.ops[0].atom == DW_OP_call_frame_cfa;
}

struct unwind_rule cfi_row_compile(const struct cfi_row *row, uint16_t elf_machine)
{
	const struct arch *arch = arch_of(elf_machine);
	const struct cfi_register *return_address = &row->registers[row->return_register];
	if (return_address->location == CFI_UNDEFINED)
		return (struct unwind_rule){ .kind = RULE_OUTERMOST };

	const struct cfi_op *cfa = &row->cfa.ops[0];
	struct unwind_rule rule = { .kind = cfa->number == arch->sp ? RULE_FROM_SP : RULE_FROM_FP,
				    .cfa_offset = (int32_t)cfa->number2 };
	bool is_in_link_register = row->return_register == arch->link;
	bool fits = !row->is_signal_frame && row->cfa.count == 1 && cfa->atom == DW_OP_bregx &&
		    (cfa->number == arch->sp || cfa->number == arch->fp) &&
		    rule.cfa_offset == (int64_t)cfa->number2 &&
		    is_the_cfa(&row->registers[arch->sp]) &&
		    compile_slot(&row->registers[arch->fp], true, &rule.fp_offset) &&
		    compile_slot(return_address, is_in_link_register, &rule.ra_offset);
	if (!fits)
		rule = (struct unwind_rule){ .kind = RULE_GENERAL };
	rule.may_return_to_handler =
		row->registers[arch->exception_register].location == CFI_AT_OFFSET;
	return rule;
}

static struct cfi_register slot_at(int16_t offset)
{
	return (struct cfi_register){ .location = offset ? CFI_AT_OFFSET : CFI_UNCHANGED,
				      .offset = offset };
}

bool cfi_row_from_rule(struct unwind_rule rule, uint16_t elf_machine, struct cfi_row *row)
{
	const struct arch *arch = arch_of(elf_machine);
	if (!arch || rule.kind > RULE_FROM_FP)
		return false;
	Dwarf_Op cfa = { .atom = DW_OP_bregx,
			 .number = rule.kind == RULE_FROM_SP ? arch->sp : arch->fp,
			 .number2 = (Dwarf_Word)rule.cfa_offset };
	// Without a link register, any column that holds no real register will do.
	bool has_link = arch->link != NO_REGISTER;
	*row = (struct cfi_row){
		.cfa = copy_expression(&cfa, 1),
		.return_register = has_link ? arch->link : CFI_REGISTER_COUNT - 1,
	};
	row->registers[arch->sp] = (struct cfi_register){
		.location = CFI_IS_EXPRESSION,
		.expression = copy_expression(&(Dwarf_Op){ .atom = DW_OP_call_frame_cfa }, 1),
	};
	row->registers[arch->fp] = slot_at(rule.fp_offset);
	row->registers[row->return_register] = slot_at(rule.ra_offset);
	return true;
}
