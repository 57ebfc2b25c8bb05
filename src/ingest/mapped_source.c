#include "ingest/mapped_source.h"

#include "ingest/paging.h"

#define SMALLEST_SEGMENT ((size_t)64 << 10)
#define LARGEST_SEGMENT ((size_t)2 << 20)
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
	(*ret)->is_mapped = true;
	(*ret)->is_guessed = start != mapped->start;
	source->bytes_read = mapped->next - mapped->start;
	return NULL;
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
		.release = segment_page_out,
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
