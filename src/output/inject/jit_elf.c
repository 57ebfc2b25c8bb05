// Layout:  header, segments, build id | code | symbols, names, DWARF, table of sections
#include "output/inject/jit_elf.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/containers/hash_index.h"
#include "ingest/header/recording.h"
#include "output/inject/jit_dwarf.h"
#include "output/inject/perf_data_metadata.h"
#include "symcache/runtimes/python/trampoline.h"

#define CODE_START 0x1000
#define ALIGNMENT 16
#define LARGEST_FUNCTION ((uint64_t)1 << 30) // Keeps a damaged size from overflowing the offsets.

enum section {
	SECTION_TEXT = 1,
	SECTION_NOTE,
	SECTION_SYMBOLS,
	SECTION_NAMES, // Of the symbols, and of the sections.
	SECTION_FIRST_DWARF,
	MOST_SECTIONS = SECTION_FIRST_DWARF + 4,
};

struct file_start {
	Elf64_Ehdr header;
	Elf64_Phdr code_segment, note_segment;
	Elf64_Nhdr note;
	char owner[sizeof(ELF_NOTE_GNU)];
	uint64_t id[2];
};

#define NOTE_START offsetof(struct file_start, note)
#define NOTE_SIZE (sizeof(struct file_start) - NOTE_START)

// A stretch of the file that is in `code`. Functions without instructions are holes between these.
struct run_of_code {
	uint64_t offset;
	size_t start;
};

struct jit_elf {
	uint16_t machine;
	GHashTable *dumps;   // An interned path to its GMappedFile, or to NULL.
	GHashTable *offsets; // By module.
	uint64_t end;	     // Of the last function.
	uint64_t code_end;   // Of the last run.
	VECTOR(struct run_of_code) runs;
	struct buffer code, symbols, names;
	struct jit_dwarf dwarf;
};

static void close_dump(void *file)
{
	if (file)
		g_mapped_file_unref(file);
}

struct jit_elf *jit_elf_create(uint16_t elf_machine)
{
	struct jit_elf *elf = g_new(struct jit_elf, 1);
	*elf = (struct jit_elf){ .machine = elf_machine,
				 .dumps = g_hash_table_new_full(NULL, NULL, NULL, close_dump),
				 .offsets = g_hash_table_new(NULL, NULL),
				 .end = CODE_START };
	buffer_append(&elf->symbols, &(Elf64_Sym){ 0 }, sizeof(Elf64_Sym));
	buffer_append(&elf->names, "", 1);
	return elf;
}

void jit_elf_destroy(struct jit_elf *elf)
{
	g_hash_table_unref(elf->dumps);
	g_hash_table_unref(elf->offsets);
	g_free(elf->runs.items);
	buffer_deinit(&elf->code);
	buffer_deinit(&elf->symbols);
	buffer_deinit(&elf->names);
	jit_dwarf_deinit(&elf->dwarf);
	g_free(elf);
}

bool jit_elf_is_empty(const struct jit_elf *elf)
{
	return elf->end == CODE_START;
}

static uint32_t add_name(struct jit_elf *elf, const char *name)
{
	uint32_t offset = (uint32_t)elf->names.size;
	buffer_append(&elf->names, name, strlen(name) + 1);
	return offset;
}

uint64_t jit_elf_add_name(struct jit_elf *elf, const char *name, uint64_t size)
{
	const Elf64_Sym symbol = { .st_name = add_name(elf, name),
				   .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
				   .st_shndx = SECTION_TEXT,
				   .st_value = elf->end,
				   .st_size = MIN(size, LARGEST_FUNCTION) };
	buffer_append(&elf->symbols, &symbol, sizeof(symbol));
	elf->end += symbol.st_size + -symbol.st_size % ALIGNMENT;
	return symbol.st_value;
}

// The file from `offset` on; nothing for offset 0, or if it has gone.
static struct bytes dump_from(struct jit_elf *elf, const char *path, uint64_t offset,
			      struct jitdump_header *header)
{
	void *file = NULL;
	if (offset && !g_hash_table_lookup_extended(elf->dumps, path, NULL, &file))
		g_hash_table_insert(elf->dumps, (void *)path,
				    file = g_mapped_file_new(path, FALSE, NULL));
	if (!file)
		return (struct bytes){ 0 };
	struct bytes all = mapped_file_contents(file);
	SCOPED(error_destroy) struct error *err = jitdump_read_header(all, header);
	struct cursor rest = cursor_from(all, offset);
	return err ? (struct bytes){ 0 } : cursor_bytes(&rest, cursor_left(&rest));
}

static void add_instructions(struct jit_elf *elf, uint64_t offset, struct bytes instructions)
{
	if (offset != elf->code_end)
		*VECTOR_PUSH(&elf->runs) = (struct run_of_code){ offset, elf->code.size };
	buffer_append(&elf->code, instructions.data, instructions.size);
	append_alignment(&elf->code, 0, ALIGNMENT);
	elf->code_end = offset + instructions.size + -instructions.size % ALIGNMENT;
}

static void add_records(struct jit_elf *elf, const struct module *function, uint64_t offset)
{
	const char *path = function->jitdump.path;
	const struct jitdump_place *place = &function->jitdump.place;
	struct jitdump_header header = { 0 };
	struct jitdump_entry load;
	struct bytes record = dump_from(elf, path, place->load, &header);
	if (!jitdump_read_load(&header, record, &load) || load.size != function->size ||
	    load.size > LARGEST_FUNCTION || strcmp(load.name, function->symbol) != 0)
		return;
	add_instructions(elf, offset, python_true_instructions(function, load.instructions));
	struct jit_lines lines = { 0 };
	record = dump_from(elf, path, place->lines, &header);
	jit_lines_read(&lines, &header, record, &load);
	jit_dwarf_add(&elf->dwarf, load.name, offset, load.size, &lines);
	jit_lines_deinit(&lines);
}

uint64_t jit_elf_add(struct jit_elf *elf, const struct module *function)
{
	uint64_t offset = GPOINTER_TO_SIZE(g_hash_table_lookup(elf->offsets, function));
	if (offset)
		return offset;
	offset = jit_elf_add_name(elf, function->symbol, function->size);
	g_hash_table_insert(elf->offsets, (void *)function, GSIZE_TO_POINTER(offset));
	add_records(elf, function, offset);
	return offset;
}

static void describe_sections(struct jit_elf *elf, Elf64_Shdr *sections)
{
	sections[SECTION_TEXT] = (Elf64_Shdr){ .sh_name = add_name(elf, ".text"),
					       .sh_type = SHT_PROGBITS,
					       .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
					       .sh_addr = CODE_START,
					       .sh_offset = CODE_START,
					       .sh_size = elf->end - CODE_START,
					       .sh_addralign = ALIGNMENT };
	sections[SECTION_NOTE] = (Elf64_Shdr){ .sh_name = add_name(elf, ".note.gnu.build-id"),
					       .sh_type = SHT_NOTE,
					       .sh_flags = SHF_ALLOC,
					       .sh_addr = NOTE_START,
					       .sh_offset = NOTE_START,
					       .sh_size = NOTE_SIZE,
					       .sh_addralign = 4 };
	sections[SECTION_SYMBOLS] = (Elf64_Shdr){ .sh_name = add_name(elf, ".symtab"),
						  .sh_type = SHT_SYMTAB,
						  .sh_link = SECTION_NAMES,
						  .sh_info = 1, // The first that is not local.
						  .sh_addralign = 8,
						  .sh_entsize = sizeof(Elf64_Sym) };
	sections[SECTION_NAMES] =
		(Elf64_Shdr){ .sh_name = add_name(elf, ".strtab"), .sh_type = SHT_STRTAB };
	static const char *const dwarf_names[] = { ".debug_abbrev", ".debug_info", ".debug_line",
						   ".debug_aranges" };
	for (size_t i = 0; i < G_N_ELEMENTS(dwarf_names); i++)
		sections[SECTION_FIRST_DWARF + i] =
			(Elf64_Shdr){ .sh_name = add_name(elf, dwarf_names[i]),
				      .sh_type = SHT_PROGBITS };
}

// Appends all that follows the code. Returns the number of sections, whose table comes last.
static uint16_t append_sections(struct jit_elf *elf, struct buffer *out)
{
	Elf64_Shdr sections[MOST_SECTIONS] = { 0 };
	describe_sections(elf, sections);
	const struct jit_dwarf *dwarf = &elf->dwarf;
	const struct buffer *contents[] = { &elf->symbols, &elf->names,	 &dwarf->abbrev,
					    &dwarf->info,  &dwarf->line, &dwarf->aranges };
	uint16_t count = dwarf->info.size ? MOST_SECTIONS : SECTION_FIRST_DWARF;
	for (uint16_t i = SECTION_SYMBOLS; i < count; i++) {
		const struct buffer *section = contents[i - SECTION_SYMBOLS];
		sections[i].sh_offset = elf->end + out->size;
		sections[i].sh_size = section->size;
		buffer_append(out, section->data, section->size);
		append_alignment(out, 0, ALIGNMENT);
	}
	buffer_append(out, sections, count * sizeof(*sections));
	return count;
}

static struct file_start start_of(const struct jit_elf *elf, const struct buffer *rest,
				  uint16_t section_count)
{
	uint8_t order = G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB;
	return (struct file_start){
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, order,
					 EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_machine = elf->machine,
			    .e_version = EV_CURRENT,
			    .e_phoff = sizeof(Elf64_Ehdr),
			    .e_shoff = elf->end + rest->size - section_count * sizeof(Elf64_Shdr),
			    .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = 2,
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = section_count,
			    .e_shstrndx = SECTION_NAMES },
		.code_segment = { PT_LOAD, PF_R | PF_X, 0, 0, 0, elf->end, elf->end, CODE_START },
		.note_segment = { PT_NOTE, PF_R, NOTE_START, NOTE_START, NOTE_START, NOTE_SIZE,
				  NOTE_SIZE, 4 },
		.note = { sizeof(ELF_NOTE_GNU), 2 * sizeof(uint64_t), NT_GNU_BUILD_ID },
		.owner = ELF_NOTE_GNU,
		.id = { hash_bytes(rest->data, rest->size),
			hash_bytes(elf->code.data, elf->code.size) },
	};
}

static struct error *write_at(int fd, uint64_t offset, const void *data, size_t size)
{
	return lseek(fd, (off_t)offset, SEEK_SET) < 0 ? error_from_errno(errno)
						      : write_fully(fd, data, size);
}

static struct error *write_contents(const struct jit_elf *elf, int fd,
				    const struct file_start *start, const struct buffer *rest)
{
	struct error *err = write_fully(fd, start, sizeof(*start));
	for (size_t i = 0; !err && i < elf->runs.count; i++) {
		const struct run_of_code *run = &elf->runs.items[i];
		size_t end = i + 1 < elf->runs.count ? run[1].start : elf->code.size;
		if (end > run->start)
			err = write_at(fd, run->offset, elf->code.data + run->start,
				       end - run->start);
	}
	return err ?: write_at(fd, elf->end, rest->data, rest->size);
}

// The file appears whole or not at all.
static struct error *write_file(const struct jit_elf *elf, const char *path, mode_t mode,
				const struct file_start *start, const struct buffer *rest)
{
	g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
	int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, (int)mode);
	if (fd < 0)
		return error_from_errno(errno);
	struct error *err = write_contents(elf, fd, start, rest);
	if (close(fd) != 0 || (!err && rename(draft, path) != 0))
		err = err ?: error_from_errno(errno);
	if (err)
		unlink(draft);
	return err;
}

struct error *jit_elf_write(struct jit_elf *elf, const char *folder, int32_t pid, mode_t mode,
			    struct written_elf *ret)
{
	struct buffer rest = { 0 };
	uint16_t section_count = append_sections(elf, &rest);
	const struct file_start start = start_of(elf, &rest, section_count);
	// By this form of name, readers know generated code.
	g_autofree char *name =
		g_strdup_printf("jitted-%d-%020" PRIu64 ".so", pid, start.id[0] ^ start.id[1]);
	*ret = (struct written_elf){ g_canonicalize_filename(name, folder),
				     build_id_from(start.id, sizeof(start.id)) };
	struct error *err = write_file(elf, ret->path, mode, &start, &rest);
	buffer_deinit(&rest);
	return error_wrap(err, "cannot write %s", ret->path);
}
