#include "symcache/symbols/elf_symbols.h"

#include <lzma.h>

#include "arch/arch.h"
#include "base/buffer.h"
#include "symcache/elf/dynamic_segment.h"

#define LARGEST_MINI_DEBUG_INFO ((size_t)1 << 30)
// Exports without a size are short pieces of assembly.
#define LONGEST_UNSIZED_EXPORT 1024

// What a symbol's section decides about it.
struct home {
	bool is_loaded, takes_labels;
	uint64_t end;
};

static struct home *describe_sections(const struct elf_file *file, size_t *count)
{
	size_t names;
	if (elf_getshdrnum(file->elf, count) || elf_getshdrstrndx(file->elf, &names))
		*count = 0;
	struct home *homes = g_new0(struct home, *count);
	for (size_t i = 1; i < *count; i++) {
		GElf_Shdr header;
		if (!gelf_getshdr(elf_getscn(file->elf, i), &header))
			continue;
		const char *name = elf_strptr(file->elf, names, header.sh_name);
		if (!name || (file->type == ET_REL && strcmp(name, ".text") != 0))
			continue;
		homes[i] = (struct home){
			.is_loaded = header.sh_flags & SHF_ALLOC,
			.takes_labels = strstr(name, "text") || strstr(name, "data"),
			.end = header.sh_addr + header.sh_size,
		};
	}
	return homes;
}

static bool names_an_address(const GElf_Sym *symbol, const char *name, const struct home *home)
{
	if (!home->is_loaded || !name[0])
		return false;
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
	case STT_OBJECT:
		return true;
	case STT_NOTYPE: // ARM's "$x" and "$d" only tell code from data.
		return home->takes_labels && name[0] != '$' &&
		       GELF_ST_VISIBILITY(symbol->st_other) != STV_HIDDEN &&
		       GELF_ST_VISIBILITY(symbol->st_other) != STV_INTERNAL;
	default:
		return false;
	}
}

static uint64_t end_of(const struct elf_file *file, const GElf_Sym *symbol, const struct home *home,
		       bool is_dynamic)
{
	if (symbol->st_size)
		return symbol->st_value + symbol->st_size;
	if (!is_dynamic)
		return home->end;
	// Unexported code may follow, with no symbol to tell where it starts.
	struct bytes code = elf_file_bytes_from(file, symbol->st_value);
	code.size = MIN(code.size, LONGEST_UNSIZED_EXPORT);
	const struct arch *arch = arch_of(file->machine);
	size_t size = code.size && arch && arch->function_size ? arch->function_size(code) : 0;
	// Where the instructions are not known, only the first byte is sure.
	return MIN(home->end, symbol->st_value + MAX(size, 1));
}

// NULL for a symbol that is undefined or absolute.
static const struct home *home_of(const GElf_Sym *symbol, const struct home *homes, size_t count)
{
	static const struct home without_sections = { .is_loaded = true, .end = UINT64_MAX };
	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
		return NULL;
	if (!count)
		return &without_sections;
	return symbol->st_shndx < count ? &homes[symbol->st_shndx] : NULL;
}

static void add_symbols(struct symbol_table *table, const struct elf_file *file,
			struct symbol_data data, bool is_dynamic)
{
	Elf_Data *symbols = data.symbols, *names = data.names;
	if (!symbols || !names || !names->d_buf)
		return;
	const char *text = names->d_buf, *last_nul = memrchr(text, 0, names->d_size);
	size_t home_count;
	g_autofree struct home *homes = describe_sections(file, &home_count);

	symbol_table_reserve(table,
			     symbols->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT));
	symbol_table_add_unit(table, ""); // For local symbols that follow no file's.
	GElf_Sym symbol;
	for (int i = 1; last_nul && gelf_getsym(symbols, i, &symbol); i++) {
		if (symbol.st_name > (size_t)(last_nul - text))
			continue;
		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			symbol_table_add_unit(table, text + symbol.st_name);
		const struct home *home = home_of(&symbol, homes, home_count);
		if (!home || !names_an_address(&symbol, text + symbol.st_name, home))
			continue;
		struct symbol_traits traits = {
			.is_unsized = !symbol.st_size,
			.is_untyped = GELF_ST_TYPE(symbol.st_info) == STT_NOTYPE,
			.is_function = GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size,
			.is_weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK,
			.is_global = GELF_ST_BIND(symbol.st_info) == STB_GLOBAL,
			.is_dynamic = is_dynamic,
			// Linkers make hidden symbols local, though all units can see them.
			.is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL &&
				    GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT,
		};
		symbol_table_add(table, text + symbol.st_name, symbol.st_value,
				 end_of(file, &symbol, home, is_dynamic), traits);
	}
}

void elf_symbols_add(struct symbol_table *table, const struct elf_file *file, uint32_t section_type)
{
	bool is_dynamic = section_type == SHT_DYNSYM;
	if (is_dynamic && !elf_nextscn(file->elf, NULL))
		add_symbols(table, file, dynamic_segment_symbols(file), true);
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		if (section.header.sh_type != section_type)
			continue;
		Elf_Scn *names = elf_getscn(file->elf, section.header.sh_link);
		struct symbol_data data = { elf_getdata(section.handle, NULL),
					    elf_getdata(names, NULL) };
		add_symbols(table, file, data, is_dynamic);
	}
}

struct elf_file *elf_symbols_unpack_mini_debug_info(const struct elf_file *file)
{
	struct elf_section section;
	if (!elf_file_find_section(file, ".gnu_debugdata", &section))
		return NULL;
	struct bytes packed = elf_section_bytes(file, &section);
	lzma_stream stream = { .next_in = packed.data, .avail_in = packed.size };
	struct buffer out = { 0 };
	lzma_ret status = lzma_stream_decoder(&stream, LARGEST_MINI_DEBUG_INFO, 0);
	while (status == LZMA_OK && out.size < LARGEST_MINI_DEBUG_INFO) {
		stream.next_out = buffer_reserve(&out, packed.size + 1);
		stream.avail_out = out.capacity - out.size;
		status = lzma_code(&stream, LZMA_FINISH);
		out.size = stream.total_out;
	}
	lzma_end(&stream);
	if (status == LZMA_STREAM_END)
		return elf_file_from_memory(out.data, out.size);
	buffer_deinit(&out);
	return NULL;
}
