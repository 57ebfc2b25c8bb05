#include "maps.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_MAPPINGS 8192

struct map_list {
	char text[MAX_MAPPINGS * 128];
	struct mapping items[MAX_MAPPINGS];
	size_t count;
};

static struct map_list lists[2];
static struct map_list *current = &lists[0];

// Takes a number and the separator after it.
static uint64_t take_number(char **cursor, int base)
{
	uint64_t number = strtoull(*cursor, cursor, base);
	*cursor += **cursor != '\0';
	return number;
}

// A line reads: START-END rwxp OFFSET MAJOR:MINOR INODE   PATH
static struct mapping parse_line(char *line)
{
	struct mapping mapping;
	mapping.start = take_number(&line, 16);
	mapping.end = take_number(&line, 16);
	mapping.protection = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
			     (line[2] == 'x' ? PROT_EXEC : 0);
	line += strlen("rwxp");
	mapping.file_offset = take_number(&line, 16);
	mapping.major = take_number(&line, 16);
	mapping.minor = take_number(&line, 16);
	mapping.inode = take_number(&line, 10);
	line += strspn(line, " ");
	mapping.path = *line ? line : "//anon";
	return mapping;
}

static void read_list(struct map_list *list)
{
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	size_t size = 0;
	for (ssize_t got; (got = read(fd, list->text + size, sizeof(list->text) - size)) > 0;)
		size += got;
	close(fd);

	list->count = 0;
	char *line = list->text;
	for (char *end;
	     list->count < MAX_MAPPINGS && (end = memchr(line, '\n', list->text + size - line));
	     line = end + 1) {
		*end = '\0';
		list->items[list->count++] = parse_line(line);
	}
}

static const struct mapping *find_in(const struct map_list *list, uint64_t runtime_addr)
{
	for (size_t i = 0; i < list->count; i++)
		if (runtime_addr >= list->items[i].start && runtime_addr < list->items[i].end)
			return &list->items[i];
	return NULL;
}

static bool is_same(const struct mapping *a, const struct mapping *b)
{
	return a->start == b->start && a->end == b->end && a->file_offset == b->file_offset &&
	       a->inode == b->inode && a->protection == b->protection &&
	       strcmp(a->path, b->path) == 0;
}

void maps_refresh(void (*on_new)(const struct mapping *mapping))
{
	const struct map_list *previous = current;
	current = &lists[current == &lists[0]];
	read_list(current);
	for (size_t i = 0; i < current->count; i++) {
		const struct mapping *old = find_in(previous, current->items[i].start);
		if (!old || !is_same(old, &current->items[i]))
			on_new(&current->items[i]);
	}
}

const struct mapping *maps_find(uint64_t runtime_addr)
{
	return find_in(current, runtime_addr);
}

static bool read_at(int fd, void *out, size_t size, uint64_t offset)
{
	return pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

static size_t build_id_in_notes(int fd, const ElfW(Phdr) * notes, uint8_t *id)
{
	ElfW(Nhdr) note;
	uint64_t at = notes->p_offset;
	while (at < notes->p_offset + notes->p_filesz && read_at(fd, &note, sizeof(note), at)) {
		at += sizeof(note) + (note.n_namesz + 3ULL) / 4 * 4;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof("GNU") &&
		    note.n_descsz <= MAX_BUILD_ID_SIZE && read_at(fd, id, note.n_descsz, at))
			return note.n_descsz;
		at += (note.n_descsz + 3ULL) / 4 * 4;
	}
	return 0;
}

size_t mapping_build_id(const struct mapping *mapping, uint8_t id[MAX_BUILD_ID_SIZE])
{
	int fd = mapping->inode ? open(mapping->path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return 0;
	ElfW(Ehdr) header;
	bool is_elf = read_at(fd, &header, sizeof(header), 0) &&
		      memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
	size_t size = 0;
	for (size_t i = 0; is_elf && size == 0 && i < header.e_phnum; i++) {
		ElfW(Phdr) segment;
		if (read_at(fd, &segment, sizeof(segment), header.e_phoff + i * sizeof(segment)) &&
		    segment.p_type == PT_NOTE)
			size = build_id_in_notes(fd, &segment, id);
	}
	close(fd);
	return size;
}
