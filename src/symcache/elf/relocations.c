#include "symcache/elf/relocations.h"

#include "arch/arch.h"
#include "symcache/elf/debug_sections.h"

#define RELA_PREFIX ".rela."

// 0 for the kinds that names and lines do not depend on.
static size_t field_size(uint16_t machine, uint64_t type)
{
	const struct arch *arch = arch_of(machine);
	if (!arch || !type)
		return 0;
	return type == arch->relocations.address_64   ? 8
	       : type == arch->relocations.address_32 ? 4
						      : 0;
}

// By the headers alone, as in a debug file it has no contents.
static size_t text_index(const struct elf_file *file)
{
	size_t names = 0;
	elf_getshdrstrndx(file->elf, &names);
	GElf_Shdr header;
	for (Elf_Scn *section = NULL;
	     gelf_getshdr(section = elf_nextscn(file->elf, section), &header);)
		if (!g_strcmp0(elf_strptr(file->elf, names, header.sh_name), ".text"))
			return elf_ndxscn(section);
	return SIZE_MAX;
}

static bool apply_section(struct elf_file *file, const struct elf_section *section, size_t text)
{
	Elf_Data *target = debug_section_edit(file, section->name + strlen(RELA_PREFIX));
	Elf_Data *relocations = elf_getdata(section->handle, NULL);
	Elf_Data *symbols = elf_getdata(elf_getscn(file->elf, section->header.sh_link), NULL);
	GElf_Rela relocation;
	for (int i = 0; target && gelf_getrela(relocations, i, &relocation); i++) {
		size_t size = field_size(file->machine, GELF_R_TYPE(relocation.r_info));
		GElf_Sym symbol;
		if (!gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) ||
		    relocation.r_offset > target->d_size ||
		    size > target->d_size - relocation.r_offset)
			return false;
		uint64_t value = GUINT64_TO_LE(symbol.st_value + (uint64_t)relocation.r_addend +
					       (symbol.st_shndx == text ? RELOCATED_TEXT : 0));
		memcpy((char *)target->d_buf + relocation.r_offset, &value, size);
	}
	return true;
}

bool relocations_apply(struct elf_file *file)
{
	size_t text = text_index(file);
	bool is_whole = true;
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);)
		if (section.header.sh_type == SHT_RELA &&
		    g_str_has_prefix(section.name, RELA_PREFIX "debug_"))
			is_whole &= apply_section(file, &section, text);
	return is_whole;
}
