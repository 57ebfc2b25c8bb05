#include "symcache/elf/dynamic_segment.h"

// ELF addresses, and one size.
struct tables {
	uint64_t symbols, names, names_size, hash, gnu_hash;
};

static Elf_Data *data_at(const struct elf_file *file, uint64_t elf_addr, uint64_t size,
			 Elf_Type type)
{
	uint64_t offset;
	if (!elf_addr || !elf_file_offset_of(file, elf_addr, &offset))
		return NULL;
	return elf_getdata_rawchunk(file->elf, (int64_t)offset, size, type);
}

static struct tables read_tables(const struct elf_file *file)
{
	Elf_Data *entries = NULL;
	GElf_Phdr segment;
	for (int i = 0; !entries && gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_DYNAMIC)
			entries = data_at(file, segment.p_vaddr, segment.p_filesz, ELF_T_DYN);
	struct tables tables = { 0 };
	GElf_Dyn entry;
	for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == DT_SYMTAB)
			tables.symbols = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_STRTAB)
			tables.names = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_STRSZ)
			tables.names_size = entry.d_un.d_val;
		else if (entry.d_tag == DT_HASH)
			tables.hash = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_GNU_HASH)
			tables.gnu_hash = entry.d_un.d_ptr;
	}
	return tables;
}

// Each bucket holds the first symbol of a chain. The last chain ends at the last symbol.
static uint64_t count_by_gnu_hash(struct cursor c, size_t address_size)
{
	uint32_t bucket_count = cursor_u32(&c), first_hashed = cursor_u32(&c);
	uint32_t filter_words = cursor_u32(&c);
	cursor_u32(&c); // The filter's shift.
	cursor_take(&c, filter_words, address_size);
	uint64_t last = 0;
	for (uint32_t i = 0; i < bucket_count && !c.overrun; i++) {
		uint32_t first = cursor_u32(&c);
		last = MAX(last, first);
	}
	cursor_take(&c, last - first_hashed, sizeof(uint32_t));
	while (!(cursor_u32(&c) & 1) && !c.overrun)
		last++;
	return c.overrun ? 0 : last + 1;
}

// Only the hash tables tell.
static uint64_t count_symbols(const struct elf_file *file, const struct tables *tables)
{
	struct bytes hash = elf_file_bytes_from(file, tables->hash ?: tables->gnu_hash);
	struct cursor c = cursor_over(hash.data, hash.size);
	if (tables->hash) {
		cursor_u32(&c); // The number of buckets.
		return cursor_u32(&c);
	}
	size_t address_size = gelf_getclass(file->elf) == ELFCLASS64 ? 8 : 4;
	return tables->gnu_hash ? count_by_gnu_hash(c, address_size) : 0;
}

struct symbol_data dynamic_segment_symbols(const struct elf_file *file)
{
	struct tables tables = read_tables(file);
	size_t size = gelf_fsize(file->elf, ELF_T_SYM, count_symbols(file, &tables), EV_CURRENT);
	return (struct symbol_data){ data_at(file, tables.symbols, size, ELF_T_SYM),
				     data_at(file, tables.names, tables.names_size, ELF_T_BYTE) };
}
