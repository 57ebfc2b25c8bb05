#include "symcache/elf_file.h"

#include <elfutils/libdwelf.h>
#include <pthread.h>
#include <unistd.h>

#include "symcache/files.h"

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct elf_file *create(void)
{
	static pthread_once_t started = PTHREAD_ONCE_INIT;
	pthread_once(&started, start_libelf);
	struct elf_file *file = g_new0(struct elf_file, 1);
	file->fd = -1;
	return file;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_file_drop_descriptor(file);
	elf_end(file->elf);
	for (size_t i = 0; i < file->owned.count; i++)
		g_free(file->owned.items[i]);
	g_free(file->owned.items);
	g_free(file->segments.items);
	g_free(file->path);
	g_free(file);
}

static void read_segments(struct elf_file *file)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			*VECTOR_PUSH(&file->segments) = segment;
	struct elf_section text;
	if (file->type == ET_REL && elf_file_find_section(file, ".text", &text))
		*VECTOR_PUSH(&file->segments) = (GElf_Phdr){ .p_flags = PF_X,
							     .p_offset = text.header.sh_offset,
							     .p_filesz = text.header.sh_size };
}

bool is_debug_section(const char *name, const char *part)
{
	const char *rest = name + (g_str_has_prefix(name, ".z") ? 2 : name[0] == '.');
	return !strcmp(rest, part);
}

static bool describe(struct elf_file *file)
{
	GElf_Ehdr header;
	if (elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &header))
		return false;
	file->contents.data = (const uint8_t *)elf_rawfile(file->elf, &file->contents.size);
	if (!file->contents.data)
		return false;
	file->type = header.e_type;
	file->machine = header.e_machine;
	read_segments(file);

	const void *id;
	ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (id_size > 0)
		file->build_id = build_id_from(id, (size_t)id_size);
	file->debuglink = dwelf_elf_gnu_debuglink(file->elf, &file->debuglink_crc);
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		file->has_symtab |= section.header.sh_type == SHT_SYMTAB;
		file->has_debug_info |= is_debug_section(section.name, "debug_info");
		file->has_debug_frame |= is_debug_section(section.name, "debug_frame");
		file->has_mini_debug_info |= !strcmp(section.name, ".gnu_debugdata");
	}
	return true;
}

static struct elf_file *open_with_descriptor(const char *path)
{
	SCOPED(elf_file_close) struct elf_file *file = create();
	file->fd = open_regular_file(path);
	if (file->fd < 0 || fstat(file->fd, &file->status))
		return NULL;
	file->path = g_strdup(path);
	file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	return describe(file) ? TAKE(file) : NULL;
}

struct elf_file *elf_file_open(const char *path)
{
	struct elf_file *file = open_with_descriptor(path);
	if (file)
		elf_file_drop_descriptor(file);
	return file;
}

struct elf_file *elf_file_from_memory(void *contents, size_t size)
{
	SCOPED(elf_file_close) struct elf_file *file = create();
	*VECTOR_PUSH(&file->owned) = contents;
	file->elf = elf_memory(contents, size);
	return describe(file) ? TAKE(file) : NULL;
}

struct elf_file *elf_file_reopen(const struct elf_file *file)
{
	if (!file->path)
		return elf_file_from_memory(g_memdup2(file->contents.data, file->contents.size),
					    file->contents.size);
	SCOPED(elf_file_close) struct elf_file *copy = open_with_descriptor(file->path);
	return copy && elf_file_is_same(file, copy) ? TAKE(copy) : NULL;
}

void elf_file_drop_descriptor(struct elf_file *file)
{
	if (file->fd < 0)
		return;
	elf_cntl(file->elf, ELF_C_FDDONE);
	close(file->fd);
	file->fd = -1;
}

bool elf_file_is_same(const struct elf_file *a, const struct elf_file *b)
{
	return a->status.st_dev == b->status.st_dev && a->status.st_ino == b->status.st_ino &&
	       a->status.st_size == b->status.st_size && a->status.st_mtime == b->status.st_mtime;
}

bool elf_file_address_of(const struct elf_file *file, uint64_t file_offset, uint64_t *elf_addr)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const GElf_Phdr *segment = &file->segments.items[i];
		if (file_offset - segment->p_offset < segment->p_filesz) {
			*elf_addr = file_offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t elf_addr, uint64_t *file_offset)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const GElf_Phdr *segment = &file->segments.items[i];
		if (elf_addr - segment->p_vaddr < segment->p_filesz) {
			*file_offset = elf_addr - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names))
		return false;
	while ((section->handle = elf_nextscn(file->elf, section->handle))) {
		if (!gelf_getshdr(section->handle, &section->header) ||
		    section->header.sh_type == SHT_NOBITS)
			continue;
		section->name = elf_strptr(file->elf, names, section->header.sh_name);
		if (section->name)
			return true;
	}
	return false;
}

bool elf_file_find_section(const struct elf_file *file, const char *name,
			   struct elf_section *section)
{
	for (section->handle = NULL; elf_file_next_section(file, section);)
		if (!strcmp(section->name, name))
			return true;
	return false;
}

struct bytes elf_section_bytes(const struct elf_file *file, const struct elf_section *section)
{
	struct cursor c = cursor_over(file->contents.data, file->contents.size);
	cursor_bytes(&c, section->header.sh_offset);
	return cursor_bytes(&c, section->header.sh_size);
}

struct build_id build_id_in_notes(struct bytes notes)
{
	for (struct cursor c = cursor_over(notes.data, notes.size); !c.overrun;) {
		uint64_t name_size = cursor_u32(&c), size = cursor_u32(&c), type = cursor_u32(&c);
		struct bytes name = cursor_bytes(&c, (name_size + 3) & ~3ULL);
		struct bytes id = cursor_bytes(&c, (size + 3) & ~3ULL);
		if (!c.overrun && type == NT_GNU_BUILD_ID && name.size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name.data, ELF_NOTE_GNU, name.size))
			return build_id_from(id.data, size);
	}
	return (struct build_id){ 0 };
}
