// Linkers differ in the order and size of their stubs, but every stub jumps through a slot of the
// global offset table (GOT), and the relocation of that slot names the target. So decode the jumps.
#include "symcache/symbols/plt.h"

#include <inttypes.h>

struct stub {
	uint64_t address, section_end;
	const char *target;
	uint64_t resolver; // Of an IFUNC, which has no target by name.
	bool is_relocated;
};

struct plt {
	const struct elf_file *binary;
	uint64_t got_address;
	VECTOR(struct stub) stubs;
	struct range_map slots; // Its items index `stubs`.
};

static bool skip_bytes(struct cursor *code, const char *bytes, size_t size)
{
	return cursor_left(code) >= size && !memcmp(code->pos, bytes, size) &&
	       cursor_take(code, size, 1);
}

// Each decoder gives the slot of a stub that starts at `address`, or 0.
static uint64_t decode_x86(const struct plt *plt, struct cursor code, uint64_t address)
{
	const uint8_t *start = code.pos;
	if (skip_bytes(&code, "\xf3\x0f\x1e", 3)) // endbr64 or endbr32
		cursor_u8(&code);
	if (skip_bytes(&code, "\x41\xbb", 2) || skip_bytes(&code, "\xb9", 1)) // mold's mov $index
		cursor_u32(&code);
	skip_bytes(&code, "\xf2", 1);	      // bnd
	if (skip_bytes(&code, "\xff\xa3", 2)) // jmp *offset(%ebx)
		return (uint32_t)(plt->got_address + cursor_u32(&code));
	if (!skip_bytes(&code, "\xff\x25", 2)) // jmp *offset(%rip), or on i386 jmp *address
		return 0;
	uint32_t operand = cursor_u32(&code);
	if (plt->binary->machine == EM_386)
		return operand;
	return address + (uint64_t)(code.pos - start) + (uint64_t)(int32_t)operand;
}

static uint64_t decode_aarch64(const struct plt *plt G_GNUC_UNUSED, struct cursor code,
			       uint64_t address)
{
	if (skip_bytes(&code, "\x5f\x24\x03\xd5", 4)) // bti c
		address += 4;
	uint32_t adrp = cursor_u32(&code), ldr = cursor_u32(&code);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0; // Not "adrp x16, page; ldr x17, [x16, #offset]".
	uint64_t pages = ((adrp >> 5) & 0x7ffff) << 2 | ((adrp >> 29) & 3);
	pages = (pages ^ 0x100000) - 0x100000; // Extends the sign.
	return (address & ~0xfffULL) + (pages << 12) + (uint64_t)((ldr >> 10) & 0xfff) * 8;
}

static const struct decoder {
	uint16_t machine;
	uint64_t (*slot_of)(const struct plt *plt, struct cursor code, uint64_t address);
	size_t alignment; // Of a stub.
} decoders[] = {
	{ EM_X86_64, decode_x86, 8 },
	{ EM_386, decode_x86, 8 },
	{ EM_AARCH64, decode_aarch64, 4 },
};

uint64_t plt_slot_at(const struct elf_file *binary, uint64_t got_address, uint64_t elf_addr)
{
	const struct plt plt = { .binary = binary, .got_address = got_address };
	struct bytes bytes = elf_file_bytes_from(binary, elf_addr);
	struct cursor code = cursor_over(bytes.data, bytes.size);
	if (binary->machine == EM_X86_64 && skip_bytes(&code, "\xff\x15", 2)) // call *offset(%rip)
		return elf_addr + 6 + (uint64_t)(int32_t)cursor_u32(&code);
	for (size_t i = 0; i < G_N_ELEMENTS(decoders); i++)
		if (decoders[i].machine == binary->machine)
			return decoders[i].slot_of(&plt, code, elf_addr);
	return 0;
}

static void find_stubs(struct plt *plt, const struct decoder *decoder,
		       const struct elf_section *section)
{
	struct bytes code = elf_section_bytes(plt->binary, section);
	uint64_t start = section->header.sh_addr, previous_slot = 0;
	for (size_t at = 0; at < code.size; at += decoder->alignment) {
		uint64_t slot = decoder->slot_of(plt, cursor_over(code.data + at, code.size - at),
						 start + at);
		if (!slot || slot == previous_slot)
			continue;
		previous_slot = slot;
		range_map_add(&plt->slots, slot, slot + 1, (uint32_t)plt->stubs.count);
		*VECTOR_PUSH(&plt->stubs) =
			(struct stub){ .address = start + at, .section_end = start + code.size };
	}
}

bool plt_read_relocation(const struct elf_section *section, Elf_Data *data, int index,
			 GElf_Rela *relocation)
{
	if (section->header.sh_type == SHT_RELA)
		return gelf_getrela(data, index, relocation);
	GElf_Rel plain;
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

static void find_targets(struct plt *plt, const struct elf_section *section)
{
	Elf *elf = plt->binary->elf;
	Elf_Scn *symbol_section = elf_getscn(elf, section->header.sh_link);
	Elf_Data *data = elf_getdata(section->handle, NULL);
	Elf_Data *symbols = elf_getdata(symbol_section, NULL);
	GElf_Shdr symbols_header = { 0 };
	gelf_getshdr(symbol_section, &symbols_header);

	GElf_Rela relocation;
	for (int i = 0; plt_read_relocation(section, data, i, &relocation); i++) {
		const struct range *slot = range_map_find(&plt->slots, relocation.r_offset);
		if (!slot)
			continue;
		struct stub *stub = &plt->stubs.items[slot->item];
		stub->is_relocated = true;
		stub->resolver = (uint64_t)relocation.r_addend;
		GElf_Sym symbol;
		int index = (int)GELF_R_SYM(relocation.r_info);
		if (index && gelf_getsym(symbols, index, &symbol))
			stub->target = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
	}
}

static void add_stub(struct symbol_table *table, const struct stub *stub, const char *target)
{
	g_autofree char *name = target && *target
					? g_strconcat(target, "@plt", NULL)
					: g_strdup_printf("offset_%#" PRIx64 "@plt", stub->address);
	symbol_table_add(table, arena_strdup(&table->names, name), stub->address, stub->section_end,
			 (struct symbol_traits){ .is_unsized = true });
}

static bool holds_stubs(const struct elf_section *section)
{
	return g_str_has_prefix(section->name, ".plt") || !strcmp(section->name, ".iplt");
}

static void find_all_stubs(struct plt *plt, struct symbol_table *table)
{
	struct elf_section section;
	if (elf_file_find_section(plt->binary, ".got.plt", &section) ||
	    elf_file_find_section(plt->binary, ".got", &section))
		plt->got_address = section.header.sh_addr;
	for (section.handle = NULL; elf_file_next_section(plt->binary, &section);) {
		if (!holds_stubs(&section))
			continue;
		// Names the header, and the parts that bind lazily.
		symbol_table_add(table, section.name, section.header.sh_addr,
				 section.header.sh_addr + section.header.sh_size,
				 (struct symbol_traits){ .is_unsized = true });
		for (size_t i = 0; i < G_N_ELEMENTS(decoders); i++)
			if (decoders[i].machine == plt->binary->machine)
				find_stubs(plt, &decoders[i], &section);
	}
	range_map_finish(&plt->slots);
}

void plt_read(struct symbol_table *stubs, const struct elf_file *binary,
	      const struct symbol_table *symbols, struct demangler *demangler)
{
	struct plt plt = { .binary = binary };
	find_all_stubs(&plt, stubs);
	for (struct elf_section section = { 0 };
	     plt.stubs.count && elf_file_next_section(binary, &section);)
		if (section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL)
			find_targets(&plt, &section);

	for (size_t i = 0; i < plt.stubs.count; i++) {
		const struct stub *stub = &plt.stubs.items[i];
		if (stub->is_relocated)
			add_stub(stubs, stub,
				 stub->target || !stub->resolver
					 ? stub->target
					 : symbol_table_find(symbols, demangler, stub->resolver)
						   .name);
	}
	symbol_table_finish(stubs);
	range_map_deinit(&plt.slots);
	g_free(plt.stubs.items);
}
