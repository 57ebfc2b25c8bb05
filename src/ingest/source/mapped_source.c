#include "ingest/source/mapped_source.h"

#include <pthread.h>

#include "ingest/source/paging.h"
#include "ingest/source/read_ahead.h"

#define SMALLEST_SEGMENT ((size_t)64 << 10)
#define LARGEST_SEGMENT ((size_t)2 << 20)
#define SEGMENTS_WANTED 32
// Each paging out interrupts all workers and empties their TLBs.
#define SLICES_PER_PAGE_OUT 16

struct mapped_source {
	struct source source;
	GMappedFile *file;
	uint64_t start, next, end;
	size_t segment_size;
	bool may_read_ahead;
	struct read_ahead *ahead; // NULL as long as the file seems to be in memory.

	pthread_mutex_t lock; // Guards the rest, as any worker may release a slice.
	bool *is_released;    // By a slice's position ÷ `segment_size`.
	size_t first_kept, slices_left, end_of_released;
};

typedef VECTOR(struct bytes) stretch_list;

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

// Slices that follow one in use are paged out again next time, as its last record reaches into
// them.
static void list_released(struct mapped_source *mapped, stretch_list *stretches)
{
	for (size_t first = mapped->first_kept, end; first < mapped->end_of_released;
	     first = end + 1) {
		for (end = first; mapped->is_released[end];)
			end++;
		if (end > first)
			*VECTOR_PUSH(stretches) = bytes_between(
				mapped, first * mapped->segment_size, end * mapped->segment_size);
		if (first == mapped->first_kept)
			mapped->first_kept = end;
	}
}

static void release_slice(struct segment *segment)
{
	struct mapped_source *mapped = CONTAINER_OF(segment->source, struct mapped_source, source);
	size_t slice = segment->position / mapped->segment_size;
	stretch_list stretches = { 0 };
	pthread_mutex_lock(&mapped->lock);
	mapped->is_released[slice] = true;
	mapped->end_of_released = MAX(mapped->end_of_released, slice + 1);
	if (--mapped->slices_left % SLICES_PER_PAGE_OUT == 0)
		list_released(mapped, &stretches);
	pthread_mutex_unlock(&mapped->lock);
	for (size_t i = 0; i < stretches.count; i++)
		page_out(stretches.items[i]);
	g_free(stretches.items);
}

static void destroy(struct source *source)
{
	struct mapped_source *mapped = CONTAINER_OF(source, struct mapped_source, source);
	g_clear_pointer(&mapped->ahead, read_ahead_destroy);
	g_mapped_file_unref(mapped->file);
	pthread_mutex_destroy(&mapped->lock);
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
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	while (mapped->segment_size < MIN(size / SEGMENTS_WANTED, LARGEST_SEGMENT))
		mapped->segment_size *= 2;
	size_t end_slice = (mapped->end + mapped->segment_size - 1) / mapped->segment_size;
	mapped->is_released = g_new0(bool, end_slice + 1); // The last stays false.
	mapped->first_kept = offset / mapped->segment_size;
	mapped->slices_left = end_slice - mapped->first_kept;
	if (size)
		paging_expect_one_pass(bytes_between(mapped, 0, mapped->end));
	return &mapped->source;
}
