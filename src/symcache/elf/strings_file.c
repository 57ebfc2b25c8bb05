#include "symcache/elf/strings_file.h"

#include "base/buffer.h"

enum {
	NAMES = 1,
	LINES,
	STRINGS,
	SECTION_COUNT
};

// All of the file before the strings.
struct head {
	Elf64_Ehdr header;
	Elf64_Shdr sections[SECTION_COUNT];
	struct names {
		char none[1], lines[sizeof(".debug_line")], strings[sizeof(".debug_str")];
	} names;
};

struct elf_file *strings_file_create(struct bytes strings)
{
	struct head head = { .names = { "", ".debug_line", ".debug_str" } };
	head.header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB,
			     EV_CURRENT },
		.e_version = EV_CURRENT,
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shoff = offsetof(struct head, sections),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = SECTION_COUNT,
		.e_shstrndx = NAMES,
	};
	head.sections[NAMES] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					     .sh_offset = offsetof(struct head, names),
					     .sh_size = sizeof(head.names) };
	head.sections[LINES] = (Elf64_Shdr){ .sh_name = offsetof(struct names, lines),
					     .sh_type = SHT_PROGBITS,
					     .sh_size = 1 };
	head.sections[STRINGS] = (Elf64_Shdr){ .sh_name = offsetof(struct names, strings),
					       .sh_type = SHT_PROGBITS,
					       .sh_offset = sizeof(head),
					       .sh_size = strings.size };
	struct buffer contents = { 0 };
	buffer_append(&contents, &head, sizeof(head));
	buffer_append(&contents, strings.data, strings.size);
	return elf_file_from_memory(contents.data, contents.size);
}
