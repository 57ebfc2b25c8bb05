#include "symcache/elf/sections_file.h"

#include "base/buffer.h"
#include "symcache/elf/debug_sections.h"

// Before the given sections comes the null one, and after them that of the names.
static Elf64_Ehdr header_for(size_t count)
{
	return (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB,
			     EV_CURRENT },
		.e_version = EV_CURRENT,
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shoff = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = (uint16_t)(count + 2),
		.e_shstrndx = (uint16_t)(count + 1),
	};
}

struct elf_file *sections_file_create(const struct given_section *sections, size_t count)
{
	Elf64_Ehdr header = header_for(count);
	size_t names_at = sizeof(header) + header.e_shnum * sizeof(Elf64_Shdr);
	struct buffer image = { 0 };
	buffer_append(&image, &header, sizeof(header));
	buffer_append(&image, &(Elf64_Shdr){ 0 }, sizeof(Elf64_Shdr));
	// In the file each has one byte. libelf is told of the real contents afterwards.
	g_autoptr(GString) names = g_string_new_len("", 1);
	for (size_t i = 0; i < count; i++) {
		Elf64_Shdr section = { .sh_name = (uint32_t)names->len,
				       .sh_type = sections[i].contents.size ? SHT_PROGBITS
									    : SHT_NOBITS,
				       .sh_size = 1 };
		buffer_append(&image, &section, sizeof(section));
		g_string_append_len(names, sections[i].name, (gssize)strlen(sections[i].name) + 1);
	}
	Elf64_Shdr of_names = { .sh_type = SHT_STRTAB,
				.sh_offset = names_at,
				.sh_size = names->len };
	buffer_append(&image, &of_names, sizeof(of_names));
	buffer_append(&image, names->str, names->len);
	struct elf_file *file = elf_file_from_memory(image.data, image.size);
	for (size_t i = 0; file && i < count; i++)
		debug_section_replace(elf_getscn(file->elf, i + 1), sections[i].contents);
	return file;
}
