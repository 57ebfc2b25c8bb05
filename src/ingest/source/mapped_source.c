#include "ingest/source/mapped_source.h"

#include <stdatomic.h>

#include "ingest/source/paging.h"
#include "ingest/source/read_ahead.h"

#define SMALLEST_SEGMENT ((size_t)64 << 10)
#define LARGEST_SEGMENT ((size_t)8 << 20) // To page one out interrupts all workers.
#define SEGMENTS_WANTED 32

struct mapped_source {
	struct source source;
	GMappedFile *file;
	uint64_t start, next, end;
	size_t segment_size;
	bool may_read_ahead;
	struct read_ahead *ahead; // NULL as long as the file seems to be in memory.
	// By a slice's position ÷ `segment_size`. Any worker may release a slice.
	atomic_bool *is_released;
};

static struct bytes bytes_between(const struct mapped_source *mapped, uint64_t start, uint64_t end)
{
	const uint8_t *contents = (const uint8_t *)g_mapped_file_get_contents(mapped->file);
	return (struct bytes){ contents + start, MIN(end, mapped->end) - start };
}

static void keep_disk_busy(struct mapped_source *mapped)
{
	if (!mapped->ahead && mapped->may_read_ahead && mapped->source.is_on_disk)
		mapped->ahead = read_ahead_create(bytes_between(mapped, 0, mapped->end));
	if (mapped->ahead)
		read_ahead_from(mapped->ahead, mapped->next);
}

static struct error *read_slice(struct source *source, int64_t deadline G_GNUC_UNUSED,
				struct segment **ret)
{
	struct mapped_source *mapped = CONTAINER_OF(source, struct mapped_source, source);
	*ret = NULL;
	if (mapped->next == mapped->end)
		return NULL;
	// Slices end on multiples of their size, so that no two share a page.
	uint64_t start = mapped->next;
	mapped->next = MIN((start / mapped->segment_size + 1) * mapped->segment_size, mapped->end);
	struct bytes slice = bytes_between(mapped, start, mapped->next);
	*ret = segment_create(source, slice.data, slice.size, start);
	(*ret)->readable = mapped->end - start;
	(*ret)->is_mapped = true;
	(*ret)->is_guessed = start != mapped->start;
	source->bytes_read = mapped->next - mapped->start;
	keep_disk_busy(mapped);
	return NULL;
}

// Its last record reaches into the next slice, and so may have brought pages of that back.
static void release_slice(struct segment *segment)
{
	struct mapped_source *mapped = CONTAINER_OF(segment->source, struct mapped_source, source);
	size_t slice = segment->position / mapped->segment_size;
	mapped->is_released[slice] = true;
	size_t end = slice + 1 + mapped->is_released[slice + 1];
	page_out(bytes_between(mapped, slice * mapped->segment_size, end * mapped->segment_size));
}

static void destroy(struct source *source)
{
	struct mapped_source *mapped = CONTAINER_OF(source, struct mapped_source, source);
	g_clear_pointer(&mapped->ahead, read_ahead_destroy);
	g_mapped_file_unref(mapped->file);
	g_free(mapped->is_released);
	g_free(mapped);
}

struct source *mapped_source_create(const char *name, GMappedFile *file, uint64_t offset,
				    uint64_t size, bool may_read_ahead)
{
	static const struct source_type type = {
		.read = read_slice,
		.release = release_slice,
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
		.may_read_ahead = may_read_ahead,
	};
	while (mapped->segment_size < MIN(size / SEGMENTS_WANTED, LARGEST_SEGMENT))
		mapped->segment_size *= 2;
	size_t end_slice = (mapped->end + mapped->segment_size - 1) / mapped->segment_size;
	mapped->is_released = g_new0(atomic_bool, end_slice + 1); // The last stays false.
	if (size)
		paging_expect_one_pass(bytes_between(mapped, 0, mapped->end));
	return &mapped->source;
}
