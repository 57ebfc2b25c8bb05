#include "symcache/elf/debug_sections.h"

#include <libdeflate.h>
#include <zstd.h>

#include "base/pages.h"

#define COMPRESSED_BY_ZSTD 2 // ELFCOMPRESS_ZSTD, which glibc has only from 2.37.
// Deflate cannot pack tighter. A larger claim is damage, and must not be allocated.
#define HIGHEST_RATIO 1032

static const struct {
	const char *name;
	enum debug_need need;
} needed_sections[] = {
	{ "debug_frame", NEED_FRAMES },
	{ "debug_info", NEED_ENTRIES },
	{ "debug_abbrev", NEED_ENTRIES },
	{ "debug_str", NEED_ENTRIES },
	{ "debug_line_str", NEED_ENTRIES },
	{ "debug_str_offsets", NEED_ENTRIES },
	{ "debug_addr", NEED_ENTRIES },
	{ "debug_ranges", NEED_ENTRIES },
	{ "debug_rnglists", NEED_ENTRIES },
	{ "debug_types", NEED_ENTRIES },
	{ "debug_aranges", NEED_ENTRIES },
	{ "debug_line", NEED_LINES },
	{ "debug_cu_index", NEED_PACKAGE },
	{ "debug_info.dwo", NEED_PACKAGE },
	{ "debug_abbrev.dwo", NEED_PACKAGE },
	{ "debug_str.dwo", NEED_PACKAGE },
	{ "debug_str_offsets.dwo", NEED_PACKAGE },
	{ "debug_rnglists.dwo", NEED_PACKAGE },
};

static bool is_needed(const char *name, unsigned needs)
{
	for (size_t i = 0; i < G_N_ELEMENTS(needed_sections); i++)
		if (is_debug_section(name, needed_sections[i].name))
			return needs & needed_sections[i].need;
	return false;
}

static bool unpack(uint32_t method, struct bytes packed, void *out, size_t size)
{
	if (method == COMPRESSED_BY_ZSTD)
		return ZSTD_decompress(out, size, packed.data, packed.size) == size;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool ok = inflater && method == ELFCOMPRESS_ZLIB &&
		  !libdeflate_zlib_decompress(inflater, packed.data, packed.size, out, size, NULL);
	libdeflate_free_decompressor(inflater);
	return ok;
}

// libdw reads a section's translated data or, in newer versions, its raw data.
void debug_section_replace(Elf_Scn *section, struct bytes contents)
{
	Elf_Data *views[] = { elf_rawdata(section, NULL), elf_getdata(section, NULL) };
	for (size_t i = 0; i < G_N_ELEMENTS(views) && views[i]; i++) {
		views[i]->d_buf = (void *)contents.data;
		views[i]->d_size = contents.size;
		views[i]->d_type = ELF_T_BYTE;
	}
}

static bool inflate_section(struct elf_file *file, struct elf_section *section)
{
	GElf_Chdr header;
	struct bytes stored = elf_section_bytes(file, section);
	struct cursor c = cursor_over(stored.data, stored.size);
	cursor_bytes(&c, gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
	struct bytes packed = cursor_bytes(&c, cursor_left(&c));
	if (c.overrun || !gelf_getchdr(section->handle, &header) ||
	    header.ch_size / HIGHEST_RATIO > packed.size)
		return false;

	void *contents = pages_alloc(header.ch_size + 1);
	*VECTOR_PUSH(&file->owned) = contents;
	if (!unpack(header.ch_type, packed, contents, header.ch_size))
		return false;
	debug_section_replace(section->handle, (struct bytes){ contents, header.ch_size });
	return true;
}

bool debug_sections_prepare(struct elf_file *file, unsigned needs)
{
	bool all_inflated = true;
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		// Also hides .gnu_debugaltlink: libdw would follow it without a look at the build
		// id.
		if (!strstr(section.name, "debug") || section.header.sh_type == SHT_RELA)
			continue;
		bool is_shown = is_needed(section.name, needs);
		if (is_shown && (section.header.sh_flags & SHF_COMPRESSED)) {
			is_shown = inflate_section(file, &section);
			all_inflated &= is_shown;
		}
		section.header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
		if (!is_shown)
			section.header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section.handle, &section.header);
	}
	return all_inflated;
}

static Elf_Scn *find_section(const struct elf_file *file, const char *stem)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);)
		if (is_debug_section(section.name, stem))
			return section.handle;
	return NULL;
}

struct bytes debug_section_contents(const struct elf_file *file, const char *stem)
{
	const Elf_Data *data = elf_getdata(find_section(file, stem), NULL);
	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size }
				   : (struct bytes){ 0 };
}

Elf_Data *debug_section_edit(struct elf_file *file, const char *stem)
{
	struct bytes contents = debug_section_contents(file, stem);
	if (!contents.size)
		return NULL;
	void *copy = *VECTOR_PUSH(&file->owned) = g_memdup2(contents.data, contents.size);
	debug_section_replace(find_section(file, stem), (struct bytes){ copy, contents.size });
	return elf_getdata(find_section(file, stem), NULL);
}
