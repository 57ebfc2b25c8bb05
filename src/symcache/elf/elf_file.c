#include "symcache/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files/file_identity.h"
#include "symcache/common/files.h"
#include "symcache/elf/file_copy.h"
#include "symcache/elf/file_guard.h"
#include "symcache/packed/lazy_section.h"

#define MOST_QUICK_COPY_BYTES (32 << 20)

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct elf_file *create(void)
{
	static pthread_once_t started = PTHREAD_ONCE_INIT;
	pthread_once(&started, start_libelf);
	struct elf_file *file = g_new0(struct elf_file, 1);
	file->fd = file->copy_fd = -1;
	return file;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_file_drop_descriptor(file);
	if (file->guard)
		file_guard_remove(file->guard, file->contents);
	elf_end(file->elf);
	for (size_t i = 0; i < file->owned.count; i++)
		g_free(file->owned.items[i]);
	g_free(file->owned.items);
	for (size_t i = 0; i < file->lazy_sections.count; i++)
		lazy_section_close(file->lazy_sections.items[i]);
	g_free(file->lazy_sections.items);
	g_free(file->segments.items);
	if (file->copy_fd >= 0)
		close(file->copy_fd);
	g_free(file->path);
	g_free(file);
}

static void read_segments(struct elf_file *file)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			*VECTOR_PUSH(&file->segments) = segment;
		else if (segment.p_type == PT_GNU_EH_FRAME)
			file->eh_frame_hdr_addr = segment.p_vaddr;
	}
	struct elf_section text;
	// Before perf 6.0, the files of `perf inject --jit` had no program headers either.
	if (!file->segments.count && elf_file_find_section(file, ".text", &text))
		*VECTOR_PUSH(&file->segments) =
			(GElf_Phdr){ .p_flags = PF_X,
				     .p_vaddr = file->type == ET_REL ? 0 : text.header.sh_addr,
				     .p_offset = text.header.sh_offset,
				     .p_filesz = text.header.sh_size };
}

bool is_debug_section(const char *name, const char *stem)
{
	const char *rest = name + (g_str_has_prefix(name, ".z") ? 2 : name[0] == '.');
	return !strcmp(rest, stem);
}

// For small sections. libelf keeps the bytes.
static struct bytes unpacked_bytes(const struct elf_file *file, const struct elf_section *section)
{
	if (!(section->header.sh_flags & SHF_COMPRESSED))
		return elf_section_bytes(file, section);
	const Elf_Data *data =
		elf_compress(section->handle, 0, 0) > 0 ? elf_getdata(section->handle, NULL) : NULL;
	return data ? (struct bytes){ data->d_buf, data->d_size } : (struct bytes){ 0 };
}

// GNU's section holds a path and a build id. DWARF 5's has more around them, and the shared file
// has it too, in place of a build id.
static void read_dwz_link(struct elf_file *file, const struct elf_section *section)
{
	bool is_standard = !strcmp(section->name, ".debug_sup");
	if (!is_standard && strcmp(section->name, ".gnu_debugaltlink") != 0)
		return;
	struct bytes contents = unpacked_bytes(file, section);
	struct cursor c = cursor_over(contents.data, contents.size);
	cursor_bytes(&c, is_standard ? 2 : 0); // The version.
	bool is_shared_file = is_standard && cursor_u8(&c);
	const char *link = cursor_string(&c);
	struct bytes id = cursor_bytes(&c, is_standard ? cursor_u8(&c) : cursor_left(&c));
	if (!id.size)
		return;
	if (is_shared_file) {
		file->build_id = build_id_from(id.data, id.size);
	} else {
		file->dwz_link = link;
		file->dwz_id = build_id_from(id.data, id.size);
	}
}

static bool names_a_folding_linker(const struct elf_file *file, const struct elf_section *section)
{
	if (strcmp(section->name, ".comment") != 0)
		return !strcmp(section->name, ".note.gnu.gold-version");
	struct bytes text = elf_section_bytes(file, section);
	return text.size && (memmem(text.data, text.size, "LLD ", strlen("LLD ")) ||
			     memmem(text.data, text.size, "mold ", strlen("mold ")));
}

static void note_go_section(struct elf_file *file, const struct elf_section *section)
{
	if (g_str_has_suffix(section->name, ".gopclntab"))
		file->go_functions = elf_section_bytes(file, section);
	file->has_go_build_info |= !strcmp(section->name, ".go.buildinfo");
	file->has_go_module |= !strcmp(section->name, ".go.module");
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
	bool has_code = false;
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		read_dwz_link(file, &section);
		note_go_section(file, &section);
		if (!strcmp(section.name, ".eh_frame")) {
			file->eh_frame_addr = section.header.sh_addr;
			file->eh_frame_size = section.header.sh_size;
		}
		has_code |= (section.header.sh_flags & SHF_EXECINSTR) != 0;
		file->has_symtab |= section.header.sh_type == SHT_SYMTAB;
		file->has_debug_info |= is_debug_section(section.name, "debug_info");
		file->has_debug_frame |= is_debug_section(section.name, "debug_frame");
		file->has_mini_debug_info |= !strcmp(section.name, ".gnu_debugdata");
		file->linker_can_fold |= names_a_folding_linker(file, &section);
	}
	file->lacks_code = !has_code && (file->has_symtab || file->has_debug_info);
	return true;
}

// libelf maps the copy. The descriptor that it keeps then becomes the original's, by which libdw
// finds the directory.
static Elf *begin_on_copy(struct elf_file *file)
{
	int fd = fcntl(file->copy_fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return NULL;
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	elf_rawfile(elf, NULL); // Reads it now, if it could not be mapped.
	if (file->fd >= 0) {
		dup3(file->fd, fd, O_CLOEXEC);
		close(file->fd);
	}
	file->fd = fd;
	return elf;
}

// Else libelf reads it into memory.
static bool can_be_mapped(int fd, size_t size)
{
	void *trial = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	return trial != MAP_FAILED && munmap(trial, size) == 0;
}

// A lease makes a writer wait, so a file that is likely to be rebuilt is copied instead, unless
// that would keep perf waiting. A distribution's files are too many to copy in case.
static bool is_read_from_copy(const struct elf_file *file)
{
	if (!file_copies_are_enabled() || file->may_be_packed)
		return false;
	return (!path_is_packaged(file->path) && file->status.st_size <= MOST_QUICK_COPY_BYTES) ||
	       !file_guard_is_possible(file->fd);
}

static void guard_contents(struct elf_file *file)
{
	size_t size = (size_t)file->status.st_size;
	if (elf_kind(file->elf) != ELF_K_ELF || !can_be_mapped(file->fd, size))
		return;
	file->contents.data = (const uint8_t *)elf_rawfile(file->elf, &file->contents.size);
	if (file->contents.data && file->contents.size == size)
		file->guard = file_guard_add(file->fd, &file->status, file->contents);
	errno = 0;
}

static struct elf_file *read_descriptor(int fd, const char *path, bool may_be_packed)
{
	SCOPED(elf_file_close) struct elf_file *file = create();
	file->fd = fd;
	if (fstat(file->fd, &file->status))
		return NULL;
	file->path = g_strdup(path);
	file->may_be_packed = may_be_packed;
	file->copy_fd = is_read_from_copy(file) ? file_copy_of(fd, &file->status) : -1;
	errno = 0;
	if (file->copy_fd >= 0)
		file->elf = begin_on_copy(file);
	else
		file->elf = may_be_packed ? dwelf_elf_begin(file->fd)
					  : elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	file->is_mapped = !may_be_packed && !errno; // libelf reads what mmap() refuses.
	if (file_copies_are_enabled() && file->copy_fd < 0 && !may_be_packed)
		guard_contents(file);
	if (describe(file))
		return TAKE(file);
	// To go on as if the file were missing would cut its stacks.
	if (errno == ENOMEM && (!file->elf || elf_kind(file->elf) == ELF_K_ELF))
		g_error("out of memory");
	return NULL;
}

struct elf_file *elf_file_open_with_descriptor(const char *path, bool may_be_packed)
{
	int fd = open_regular_file(path);
	if (fd < 0)
		return NULL;
	struct elf_file *file = read_descriptor(fd, path, may_be_packed);
	errno = 0;
	return file;
}

struct elf_file *elf_file_open(const char *path)
{
	struct elf_file *file = elf_file_open_with_descriptor(path, false);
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

static struct elf_file *reopen_copy(const struct elf_file *original)
{
	SCOPED(elf_file_close) struct elf_file *file = create();
	file->path = g_strdup(original->path);
	file->status = original->status;
	file->fd = open_regular_file(file->path);
	file->copy_fd = fcntl(original->copy_fd, F_DUPFD_CLOEXEC, 0);
	file->elf = begin_on_copy(file);
	return describe(file) ? TAKE(file) : NULL;
}

struct elf_file *elf_file_reopen(const struct elf_file *file)
{
	struct elf_file *copy = NULL;
	if (file->copy_fd >= 0)
		copy = reopen_copy(file);
	else if (file->path)
		copy = elf_file_open_with_descriptor(file->path, file->may_be_packed);
	if (copy && elf_file_is_same(file, copy))
		return copy;
	elf_file_close(copy);
	return elf_file_from_memory(g_memdup2(file->contents.data, file->contents.size),
				    file->contents.size);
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
	return file_statuses_match(&a->status, &b->status);
}

bool elf_file_is_detached(const struct elf_file *file)
{
	return !file->path || file->copy_fd >= 0 ||
	       (file->guard && file_guard_has_copy(file->guard));
}

static bool has_pages(uint64_t start, uint64_t end, uint64_t offset, uint64_t size)
{
	static const uint64_t page_sizes[] = { 4 << 10, 16 << 10, 64 << 10 };
	for (size_t i = 0; i < G_N_ELEMENTS(page_sizes); i++) {
		uint64_t mask = page_sizes[i] - 1;
		if ((start & ~mask) == offset && ((end + mask) & ~mask) == offset + size)
			return true;
	}
	return false;
}

static bool fits_mapping(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	const GElf_Phdr *segments = file->segments.items;
	for (size_t i = 0; i < file->segments.count; i++) {
		const GElf_Phdr *code = &segments[i], *last = &segments[file->segments.count - 1];
		// The first segment is mapped with room for all.
		uint64_t span = i ? code->p_filesz : last->p_vaddr + last->p_memsz - code->p_vaddr;
		if ((code->p_flags & PF_X) &&
		    (has_pages(code->p_offset, code->p_offset + code->p_filesz, offset, size) ||
		     has_pages(code->p_offset, code->p_offset + span, offset, size)))
			return true;
	}
	return false;
}

bool elf_file_holds_mapping(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	const uint64_t page_size = 4 << 10;
	for (size_t i = 0; i < file->segments.count; i++) {
		const GElf_Phdr *code = &file->segments.items[i];
		if ((code->p_flags & PF_X) && offset + page_size > code->p_offset &&
		    offset + size < code->p_offset + code->p_filesz + page_size)
			return true;
	}
	return fits_mapping(file, offset, size);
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

bool elf_file_code_address_of(const struct elf_file *file, uint64_t file_offset, uint64_t *elf_addr)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const GElf_Phdr *code = &file->segments.items[i];
		if ((code->p_flags & PF_X) && file_offset < code->p_offset + code->p_filesz) {
			*elf_addr = file_offset - code->p_offset + code->p_vaddr;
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

struct bytes elf_file_bytes_from(const struct elf_file *file, uint64_t elf_addr)
{
	uint64_t offset;
	if (!elf_file_offset_of(file, elf_addr, &offset) || offset > file->contents.size)
		return (struct bytes){ 0 };
	return (struct bytes){ file->contents.data + offset, file->contents.size - offset };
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
	struct cursor c = cursor_from(file->contents, section->header.sh_offset);
	return cursor_bytes(&c, section->header.sh_size);
}
