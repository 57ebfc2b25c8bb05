#include "ingest/mapped_source.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#define SMALLEST_SEGMENT ((size_t)64 << 10)
#define LARGEST_SEGMENT ((size_t)4 << 20)
#define SEGMENTS_WANTED 32

struct mapped_source {
	struct source source;
	GMappedFile *file;
	uint64_t start, next, end;
	size_t segment_size;
};

static struct error *read_slice(struct source *source, struct segment **ret)
{
	struct mapped_source *mapped = CONTAINER_OF(source, struct mapped_source, source);
	*ret = NULL;
	if (mapped->next == mapped->end)
		return NULL;
	// Slices end on multiples of their size, so that no two share a page.
	uint64_t start = mapped->next;
	mapped->next = MIN((start / mapped->segment_size + 1) * mapped->segment_size, mapped->end);
	const uint8_t *contents = (const uint8_t *)g_mapped_file_get_contents(mapped->file);
	*ret = segment_create(source, contents + start, mapped->next - start, start);
	(*ret)->readable = mapped->end - start;
	(*ret)->is_guessed = start != mapped->start;
	source->bytes_read = mapped->next - mapped->start;
	return NULL;
}

static int advise(const uint8_t *start, size_t size, int advice)
{
	size_t into_page = (uintptr_t)start % (size_t)getpagesize();
	return madvise((void *)(start - into_page), size + into_page, advice);
}

// One call costs far less than a fault for every few pages, and fails where a fault would kill.
static struct error *page_in(const struct segment *segment)
{
	if (advise(segment->data, segment->size, MADV_POPULATE_READ) == 0)
		return NULL;
	if (errno != EFAULT && errno != EHWPOISON)
		return NULL; // Before Linux 5.14 the faults do it.
	return error_format("cannot read %s near offset %#" PRIx64
			    ": it has shrunk, or its disk failed",
			    segment->source->name, segment->position);
}

static void release(struct segment *segment)
{
	// Its last record reaches into the next slice, which may have been released before.
	advise(segment->data, MIN(MAX(segment->size, segment->end), segment->readable),
	       MADV_DONTNEED);
}

static void page_out(struct segment *segment)
{
	release(segment);
	segment->is_paged_out = true;
}

static void destroy(struct source *source)
{
	struct mapped_source *mapped = CONTAINER_OF(source, struct mapped_source, source);
	g_mapped_file_unref(mapped->file);
	g_free(mapped);
}

struct source *mapped_source_create(const char *name, GMappedFile *file, uint64_t offset,
				    uint64_t size)
{
	static const struct source_type type = {
		.read = read_slice,
		.page_in = page_in,
		.page_out = page_out,
		.release = release,
		.destroy = destroy,
	};
	struct mapped_source *mapped = g_new(struct mapped_source, 1);
	*mapped = (struct mapped_source){
		.source = { .type = &type, .name = name },
		.file = g_mapped_file_ref(file),
		.start = offset,
		.next = offset,
		.end = offset + size,
		.segment_size = SMALLEST_SEGMENT,
	};
	while (mapped->segment_size < MIN(size / SEGMENTS_WANTED, LARGEST_SEGMENT))
		mapped->segment_size *= 2;
	return &mapped->source;
}
