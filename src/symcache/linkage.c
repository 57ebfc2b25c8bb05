#include "symcache/linkage.h"

#include "arch/arch.h"
#include "base/arena.h"
#include "symcache/symbols/plt.h"

#define VERSION_IS_HIDDEN 0x8000

struct linkage {
	const struct elf_file *binary;
	uint64_t got_address;
	GHashTable *slots, *exports; // Of struct link: by the slot's address, and by name.
	bool has_imports, names_handler_setter;
	struct arena arena;
};

struct dynamic_symbols {
	Elf *elf;
	Elf_Data *symbols, *versions;
	size_t names; // A section's index.
};

static struct dynamic_symbols find_dynamic_symbols(const struct elf_file *file)
{
	struct dynamic_symbols found = { .elf = file->elf };
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		if (section.header.sh_type == SHT_DYNSYM) {
			found.symbols = elf_getdata(section.handle, NULL);
			found.names = section.header.sh_link;
		} else if (section.header.sh_type == SHT_GNU_versym) {
			found.versions = elf_getdata(section.handle, NULL);
		}
	}
	return found;
}

// The ELF address in `link.offset` becomes an offset.
static void add_link(struct linkage *linkage, GHashTable *table, const void *key, struct link link)
{
	if (link.name || elf_file_offset_of(linkage->binary, link.offset, &link.offset))
		g_hash_table_insert(table, (void *)key,
				    arena_copy(&linkage->arena, &link, sizeof(link)));
}

static const char *name_of(struct linkage *linkage, const struct dynamic_symbols *dynamic,
			   const GElf_Sym *symbol)
{
	return arena_strdup(&linkage->arena,
			    elf_strptr(dynamic->elf, dynamic->names, symbol->st_name) ?: "");
}

static bool sets_signal_handler(const char *name)
{
	static const char *const setters[] = { "sigaction",	"__sigaction", "signal",
					       "__sysv_signal", "sysv_signal", "bsd_signal",
					       "sigset",	NULL };
	return g_strv_contains(setters, name);
}

static void read_exports(struct linkage *linkage, const struct dynamic_symbols *dynamic)
{
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(dynamic->symbols, i, &symbol); i++) {
		unsigned type = GELF_ST_TYPE(symbol.st_info);
		GElf_Versym version = 0;
		gelf_getversym(dynamic->versions, i, &version);
		if (type != STT_FUNC && type != STT_GNU_IFUNC)
			continue;
		const char *name = name_of(linkage, dynamic, &symbol);
		linkage->names_handler_setter |= sets_signal_handler(name);
		linkage->has_imports |= symbol.st_shndx == SHN_UNDEF;
		if (symbol.st_shndx == SHN_UNDEF)
			continue;
		// The default version stands for all.
		if (!(version & VERSION_IS_HIDDEN) ||
		    !g_hash_table_contains(linkage->exports, name))
			add_link(linkage, linkage->exports, name,
				 (struct link){ .offset = symbol.st_value,
						.is_resolver = type == STT_GNU_IFUNC });
	}
}

// Other words with a relocation are variables, which the program may change.
static bool is_in_got(const GElf_Shdr got[2], uint64_t elf_addr)
{
	return elf_addr - got[0].sh_addr < got[0].sh_size ||
	       elf_addr - got[1].sh_addr < got[1].sh_size;
}

static void read_slots(struct linkage *linkage, const struct dynamic_symbols *dynamic,
		       const struct elf_section *section, const GElf_Shdr got[2])
{
	const struct arch *arch = arch_of(linkage->binary->machine);
	Elf_Data *data = elf_getdata(section->handle, NULL);
	GElf_Rela relocation;
	for (int i = 0; plt_read_relocation(section, data, i, &relocation); i++) {
		if (!is_in_got(got, relocation.r_offset))
			continue;
		uint64_t type = GELF_R_TYPE(relocation.r_info);
		struct link link = {
			.offset = (uint64_t)relocation.r_addend,
			.is_resolver = arch && type && type == arch->relocations.resolved,
		};
		GElf_Sym symbol;
		int index = (int)GELF_R_SYM(relocation.r_info);
		if (index && gelf_getsym(dynamic->symbols, index, &symbol))
			link = (struct link){ .name = name_of(linkage, dynamic, &symbol) };
		if (link.name || link.offset)
			add_link(linkage, linkage->slots, GSIZE_TO_POINTER(relocation.r_offset),
				 link);
	}
}

static GElf_Shdr header_of(const struct elf_file *file, const char *name)
{
	struct elf_section section;
	return elf_file_find_section(file, name, &section) ? section.header : (GElf_Shdr){ 0 };
}

struct linkage *linkage_read(const struct elf_file *binary)
{
	struct linkage *linkage = g_new(struct linkage, 1);
	*linkage = (struct linkage){ .binary = binary,
				     .slots = g_hash_table_new(NULL, NULL),
				     .exports = g_hash_table_new(g_str_hash, g_str_equal) };
	Elf *elf = elf_memory((char *)binary->contents.data, binary->contents.size);
	const struct elf_file own = { .elf = elf, .contents = binary->contents };
	const GElf_Shdr got[] = { header_of(&own, ".got.plt"), header_of(&own, ".got") };
	linkage->got_address = got[0].sh_addr ?: got[1].sh_addr;
	struct dynamic_symbols dynamic = find_dynamic_symbols(&own);
	read_exports(linkage, &dynamic);
	for (struct elf_section section = { 0 }; elf_file_next_section(&own, &section);)
		if ((section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL) &&
		    section.header.sh_flags & SHF_ALLOC)
			read_slots(linkage, &dynamic, &section, got);
	elf_end(elf);
	return linkage;
}

void linkage_destroy(struct linkage *linkage)
{
	if (!linkage)
		return;
	g_hash_table_unref(linkage->slots);
	g_hash_table_unref(linkage->exports);
	arena_deinit(&linkage->arena);
	g_free(linkage);
}

static bool look_up(GHashTable *table, const void *key, struct link *ret)
{
	const struct link *link = g_hash_table_lookup(table, key);
	if (link)
		*ret = *link;
	return link;
}

bool linkage_link_at(const struct linkage *linkage, uint64_t elf_addr, struct link *ret)
{
	uint64_t slot = plt_slot_at(linkage->binary, linkage->got_address, elf_addr);
	return slot && look_up(linkage->slots, GSIZE_TO_POINTER(slot), ret);
}

bool linkage_export(const struct linkage *linkage, const char *name, struct link *ret)
{
	return look_up(linkage->exports, name, ret);
}

// A static program has the C library within.
bool linkage_may_set_signal_handlers(const struct linkage *linkage)
{
	return linkage->names_handler_setter || !linkage->has_imports;
}
