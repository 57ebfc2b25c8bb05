#include "symcache/packed/lazy_section.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/search.h"
#include "symcache/common/helping.h"
#include "symcache/common/once.h"

#define POPULATE_FOR_WRITING 23 // MADV_POPULATE_WRITE, which glibc has only from 2.35.

struct lazy_section {
	struct stream stream;
	struct access_points points;
	uint8_t *contents;   // And a zero after them.
	struct once *filled; // By piece.
	struct problems *problems;
	const char *path;
	const void *alias; // Guarded by the lock.
};

// The open ones, of all caches. libdw gives out bare pointers, also into the files that a file
// refers to, so the address is all that tells a section. Most runs have none, and take no lock.
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static GSList *open_sections;
static atomic_uint open_count;

static bool find_points(struct access_points *points, struct survey_plan plan)
{
	if (access_points_load(points, survey_most_points(points->stream, plan)))
		return true;
	bool is_whole = survey_stream(points, plan);
	access_points_save(points, is_whole);
	return is_whole;
}

static void map_contents(struct lazy_section *section)
{
	size_t size = section->stream.size + 1;
	section->contents = mmap(NULL, size, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (section->contents == MAP_FAILED)
		g_error("out of memory");
	madvise(section->contents, size, MADV_NOHUGEPAGE);
	const uint8_t *bytes = section->points.head_bytes.data;
	for (size_t i = 0; i < section->points.heads.count; i++) {
		struct unit_head head = section->points.heads.items[i];
		memcpy(section->contents + head.offset, bytes, head.size);
		bytes += head.size;
	}
}

struct lazy_section *lazy_section_open(struct stream stream, struct survey_plan plan,
				       struct problems *problems, const char *path)
{
	struct lazy_section *section = g_new(struct lazy_section, 1);
	*section = (struct lazy_section){ .stream = stream, .problems = problems, .path = path };
	access_points_init(&section->points, &section->stream);
	if (!stream_unwrap(&section->stream) || !find_points(&section->points, plan)) {
		access_points_deinit(&section->points);
		g_free(section);
		return NULL;
	}
	map_contents(section);
	section->filled = g_new0(struct once, section->points.points.count);
	pthread_rwlock_wrlock(&lock);
	open_sections = g_slist_prepend(open_sections, section);
	open_count++;
	pthread_rwlock_unlock(&lock);
	return section;
}

void lazy_section_close(struct lazy_section *section)
{
	pthread_rwlock_wrlock(&lock);
	open_sections = g_slist_remove(open_sections, section);
	open_count--;
	pthread_rwlock_unlock(&lock);
	munmap(section->contents, section->stream.size + 1);
	access_points_deinit(&section->points);
	g_free(section->filled);
	g_free(section);
}

struct bytes lazy_section_contents(const struct lazy_section *section)
{
	return (struct bytes){ section->contents, section->stream.size };
}

// Leaves the heads of units alone, as other threads may be reading them.
static void copy_in(struct lazy_section *section, uint64_t start, uint64_t end, const uint8_t *from)
{
	size_t padding = start % (size_t)getpagesize();
	madvise(section->contents + start - padding, end - start + padding, POPULATE_FOR_WRITING);
	const struct unit_head *heads = section->points.heads.items;
	size_t count = section->points.heads.count;
	size_t next = PARTITION_POINT(i, 0, count, heads[i].offset + heads[i].size <= start);
	for (uint64_t at = start; at < end; next++) {
		struct unit_head head = next < count ? heads[next] : (struct unit_head){ end, 0 };
		if (head.offset > at)
			memcpy(section->contents + at, from + (at - start),
			       MIN(head.offset, end) - at);
		at = head.offset + head.size;
	}
}

static void inflate_piece(struct lazy_section *section, size_t piece)
{
	const struct access_point *point = &section->points.points.items[piece];
	uint64_t size = point[1].offset - point->offset;
	struct inflater inflater = { 0 };
	access_points_start(&section->points, piece, &inflater);
	while (inflater_output(&inflater).size < size && inflater_step(&inflater, &section->stream))
		continue;
	struct bytes output = inflater_output(&inflater);
	if (output.size == size && libdeflate_adler32(1, output.data, size) == point->adler)
		copy_in(section, point->offset, point[1].offset, output.data);
	else
		problems_add(section->problems, PROBLEM_DEBUG_INFO_DAMAGED, section->path);
	stream_drop_pages(&section->stream, point->position / 8, inflater.position / 8);
	buffer_deinit(&inflater.out);
}

struct pieces {
	struct lazy_section *section;
	size_t first;
};

static void fill_piece(void *context, size_t index)
{
	const struct pieces *pieces = context;
	struct once *filled = &pieces->section->filled[pieces->first + index];
	if (once_begin(filled)) {
		inflate_piece(pieces->section, pieces->first + index);
		once_end(filled);
	}
}

bool lazy_sections_exist(void)
{
	return atomic_load_explicit(&open_count, memory_order_relaxed);
}

static struct lazy_section *section_at(const void *data, uint64_t *offset)
{
	if (!lazy_sections_exist())
		return NULL;
	struct lazy_section *found = NULL;
	pthread_rwlock_rdlock(&lock);
	for (const GSList *each = open_sections; each && !found; each = each->next) {
		struct lazy_section *section = each->data;
		*offset = (uintptr_t)data - (uintptr_t)section->contents;
		found = *offset < section->stream.size ? section : NULL;
	}
	pthread_rwlock_unlock(&lock);
	return found;
}

void lazy_section_set_alias(struct lazy_section *section, const void *alias)
{
	pthread_rwlock_wrlock(&lock);
	section->alias = alias;
	pthread_rwlock_unlock(&lock);
}

struct bytes lazy_section_with_alias(const void *alias)
{
	struct bytes contents = { 0 };
	pthread_rwlock_rdlock(&lock);
	for (const GSList *each = open_sections; each; each = each->next)
		if (((struct lazy_section *)each->data)->alias == alias)
			contents = lazy_section_contents(each->data);
	pthread_rwlock_unlock(&lock);
	return contents;
}

bool is_in_lazy_section(const void *data)
{
	uint64_t offset;
	return section_at(data, &offset);
}

void need_bytes(const void *data, uint64_t size)
{
	uint64_t offset;
	struct lazy_section *section = section_at(data, &offset);
	if (!section || !size)
		return;
	uint64_t last_byte = offset + MIN(size, section->stream.size - offset) - 1;
	struct pieces pieces = { section, access_points_find(&section->points, offset) };
	size_t end = access_points_find(&section->points, last_byte) + 1;
	while (pieces.first < end && once_is_done(&section->filled[pieces.first]))
		pieces.first++;
	for_each_with_help(end - pieces.first, fill_piece, &pieces);
}

void need_unit_around(const void *data)
{
	uint64_t offset;
	const struct lazy_section *section = section_at(data, &offset);
	if (!section || !section->points.heads.count)
		return;
	const struct unit_head *heads = section->points.heads.items;
	size_t count = section->points.heads.count;
	size_t next = PARTITION_POINT(i, 1, count, heads[i].offset <= offset);
	uint64_t start = heads[next - 1].offset + heads[next - 1].size;
	need_bytes(section->contents + start,
		   (next < count ? heads[next].offset : section->stream.size) - start);
}

const char *need_text(const char *text)
{
	uint64_t offset;
	struct lazy_section *section = section_at(text, &offset);
	while (section && offset < section->stream.size) {
		size_t piece = access_points_find(&section->points, offset);
		fill_piece(&(struct pieces){ section, piece }, 0);
		uint64_t end = section->points.points.items[piece + 1].offset;
		if (memchr(section->contents + offset, 0, end - offset))
			break;
		offset = end;
	}
	return text;
}
