// Linkers differ in the order and size of their stubs, but every stub jumps through a slot of the
// global offset table (GOT), and the relocation of that slot names the target. So decode the jumps.
#include "symcache/symbols/plt.h"

#include <inttypes.h>

#include "arch/arch.h"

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

uint64_t plt_slot_at(const struct elf_file *binary, uint64_t got_address, uint64_t elf_addr)
{
	const struct arch *arch = arch_of(binary->machine);
	if (!arch)
		return 0;
	struct bytes bytes = elf_file_bytes_from(binary, elf_addr);
	struct cursor code = cursor_over(bytes.data, bytes.size);
	uint64_t slot = arch->call_slot ? arch->call_slot(code, elf_addr) : 0;
	return slot ?: arch->stub_slot(code, elf_addr, got_address);
}

static void find_stubs(struct plt *plt, const struct arch *arch, const struct elf_section *section)
{
	struct bytes code = elf_section_bytes(plt->binary, section);
	uint64_t start = section->header.sh_addr, previous_slot = 0;
	for (size_t at = 0; at < code.size; at += arch->stub_alignment) {
		uint64_t slot = arch->stub_slot(cursor_over(code.data + at, code.size - at),
						start + at, plt->got_address);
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

	uint64_t first_slot = plt->slots.ranges.items[0].start;
	GElf_Rela relocation;
	for (int i = 0; plt_read_relocation(section, data, i, &relocation); i++) {
		if (relocation.r_offset < first_slot) // Most are of pointers in constants.
			continue;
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
	const struct arch *arch = arch_of(plt->binary->machine);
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
		if (arch)
			find_stubs(plt, arch, &section);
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
		if ((section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL) &&
		    section.header.sh_flags &
			    SHF_ALLOC) // --emit-relocs keeps those of the DWARF too.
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
