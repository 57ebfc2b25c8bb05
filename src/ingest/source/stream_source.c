// Records stay where they were read or unpacked: the stream keeps them, and its buffer becomes the
// segment. That stream is the input itself, until a compressed record is met; from then on it is
// what those records hold, and the input's few other records are put in between. A view of
// a file can keep nothing, so there that holds from the start.
#include "ingest/source/stream_source.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/pages.h"
#include "ingest/source/payload_stream.h"
#include "ingest/source/record_reader.h"
#include "ingest/source/spool.h"
#include "ingest/source/stream_copy.h"

// With its last record, and what was read beyond that, a segment fits in a huge page.
#define SEGMENT_SIZE (HUGE_PAGE_SIZE - ((size_t)256 << 10))

struct stream_source {
	struct source source;
	const struct recording *recording;
	struct record_reader outer, inner; // The input, and what its compressed records hold.
	struct gap_log inner_gaps;
	struct byte_stream *keeper;
	uint64_t start, position; // Of the input, and of the next segment.

	struct spool *spool;	  // For segments beyond the source's share of RESIDENT_BUDGET.
	struct stream_copy *copy; // NULL unless the stream may be stored.

	pthread_mutex_t lock; // Guards these two, as any worker may release a segment.
	size_t resident_bytes;
	// Fresh memory costs more than unpacking into it, and reading is serial.
	VECTOR(uint8_t *) spare_pages;
};

static struct buffer empty_buffer(struct stream_source *source)
{
	if (source->inner.stream->has_ended)
		return (struct buffer){ 0 };
	pthread_mutex_lock(&source->lock);
	uint8_t *page = source->spare_pages.count
				? source->spare_pages.items[--source->spare_pages.count]
				: NULL;
	pthread_mutex_unlock(&source->lock);
	return (struct buffer){ .data = page ?: pages_alloc(HUGE_PAGE_SIZE),
				.capacity = HUGE_PAGE_SIZE };
}

static void recycle(struct stream_source *source, struct buffer buffer, size_t resident_bytes)
{
	pthread_mutex_lock(&source->lock);
	source->resident_bytes -= resident_bytes;
	if (buffer.capacity == HUGE_PAGE_SIZE)
		*VECTOR_PUSH(&source->spare_pages) = TAKE(buffer.data);
	pthread_mutex_unlock(&source->lock);
	buffer_deinit(&buffer);
}

static void prepare_page(struct source *base)
{
	struct stream_source *source = CONTAINER_OF(base, struct stream_source, source);
	pthread_mutex_lock(&source->lock);
	bool is_needed = !source->spare_pages.count && source->resident_bytes > SEGMENT_SIZE;
	pthread_mutex_unlock(&source->lock);
	if (is_needed)
		recycle(source,
			(struct buffer){ pages_alloc_zeroed(HUGE_PAGE_SIZE), 0, HUGE_PAGE_SIZE },
			0);
}

static bool claim_memory(struct stream_source *source, size_t size)
{
	pthread_mutex_lock(&source->lock);
	bool has_room = source->source.stays_in_memory ||
			source->resident_bytes <= RESIDENT_BUDGET / source->recording->sources->len;
	source->resident_bytes += has_room ? size : 0;
	pthread_mutex_unlock(&source->lock);
	return has_room;
}

static struct error *keep_unpacked_records(struct stream_source *source)
{
	struct byte_stream *inner = source->inner.stream;
	while (inner->kept < SEGMENT_SIZE) {
		const struct record *record;
		struct error *err = record_reader_next(&source->inner, &record);
		if (err || !record)
			return err;
		byte_stream_keep(inner, record_extent(record));
	}
	return NULL;
}

static void take_outer_record(struct stream_source *source, const struct record *record)
{
	struct byte_stream *outer = source->outer.stream, *inner = source->inner.stream;
	size_t extent = record_extent(record);
	if (record_type_is_compressed(record->type)) {
		byte_stream_insert(inner, (struct bytes){ outer->window.data, outer->kept });
		outer->kept = 0;
		source->keeper = inner;
		payload_stream_feed(inner, record);
	} else if (source->keeper == inner) {
		byte_stream_insert(inner, (struct bytes){ (const uint8_t *)record, extent });
	} else {
		byte_stream_keep(outer, extent);
		return;
	}
	byte_stream_consume(outer, extent);
}

static struct error *keep_records(struct stream_source *source)
{
	for (struct byte_stream *inner = source->inner.stream;;) {
		struct error *err = source->keeper == inner ? keep_unpacked_records(source) : NULL;
		if (err || source->keeper->kept >= SEGMENT_SIZE || inner->has_ended)
			return err;
		const struct record *record;
		err = record_reader_next(&source->outer, &record);
		if (err)
			return err;
		source->source.ran_dry = !record && !source->outer.stream->has_ended;
		if (source->source.ran_dry)
			return NULL;
		if (record)
			take_outer_record(source, record);
		else
			inner->has_ended = true;
	}
}

static void report_compressed_damage(const struct stream_source *source)
{
	struct warnings *warnings = source->recording->run->warnings;
	g_autofree char *name = g_strdup_printf("the compressed data of %s", source->source.name);
	gap_log_report(&source->inner_gaps, name, warnings);
	const char *failure = payload_stream_failure(source->inner.stream);
	if (failure)
		warnings_add(warnings, WARNING_DAMAGE,
			     "%s is damaged (%s): all after its first %" PRIu64
			     " bytes was skipped",
			     name, failure, source->inner.stream->position);
}

// Takes `records`.
static struct error *make_segment(struct stream_source *source, struct buffer records,
				  struct segment **ret)
{
	size_t size = records.size;
	// It may be small, and have to wait for long. Without a budget, a well-filled page may
	// stay.
	if (source->source.ran_dry &&
	    !(source->source.stays_in_memory && size >= SEGMENT_SIZE / 4)) {
		struct buffer page = records;
		records = (struct buffer){ 0 };
		buffer_append(&records, page.data, size);
		recycle(source, page, 0);
	}
	const uint8_t *data = records.data;
	bool is_spooled = !claim_memory(source, size);
	if (is_spooled) {
		struct error *err = spool_add(source->spool, (struct bytes){ data, size }, &data);
		recycle(source, records, 0);
		if (err)
			return err;
	}
	*ret = segment_create(&source->source, data, size, source->position);
	(*ret)->is_mapped = is_spooled;
	(*ret)->capacity = records.capacity;
	source->position += size;
	return NULL;
}

static struct bytes kept_records(const struct stream_source *source)
{
	return (struct bytes){ source->keeper->window.data, source->keeper->kept };
}

static struct buffer take_records(struct stream_source *source)
{
	return byte_stream_take_kept(source->keeper, empty_buffer(source));
}

static struct error *store_rest(struct stream_source *source)
{
	while (source->keeper->kept) {
		bool has_room = stream_copy_add(source->copy, kept_records(source));
		recycle(source, take_records(source), 0);
		struct error *err = has_room ? keep_records(source) : NULL;
		if (err || !has_room)
			return err;
	}
	stream_copy_finish(source->copy);
	return NULL;
}

static bool has_stored_records(const struct stream_source *source)
{
	return source->copy && stream_copy_has_more(source->copy);
}

static struct error *read_stored(struct stream_source *source, struct segment **ret)
{
	struct buffer records = empty_buffer(source);
	struct error *err = stream_copy_take(source->copy, &records);
	if (!err)
		return make_segment(source, records, ret);
	recycle(source, records, 0);
	return err;
}

static struct error *read_stream(struct stream_source *source, struct segment **ret)
{
	struct error *err = keep_records(source);
	if (err || !source->keeper->kept)
		return err;
	if (source->copy && stream_copy_note(source->copy, kept_records(source)))
		return store_rest(source) ?: read_stored(source, ret);
	return make_segment(source, take_records(source), ret);
}

static struct error *read_segment(struct source *base, int64_t deadline, struct segment **ret)
{
	struct stream_source *source = CONTAINER_OF(base, struct stream_source, source);
	*ret = NULL;
	base->ran_dry = false;
	source->outer.stream->deadline = deadline;
	struct error *err =
		has_stored_records(source) ? read_stored(source, ret) : read_stream(source, ret);
	if (!*ret && !base->ran_dry)
		report_compressed_damage(source);
	base->bytes_read = source->outer.stream->position - source->start;
	return error_wrap(err, "cannot read %s", base->name);
}

static void release(struct segment *segment)
{
	struct stream_source *source = CONTAINER_OF(segment->source, struct stream_source, source);
	if (segment->is_mapped)
		spool_drop((struct bytes){ segment->data, segment->size });
	else
		recycle(source, (struct buffer){ (uint8_t *)segment->data, 0, segment->capacity },
			segment->size);
}

static void destroy(struct source *base)
{
	struct stream_source *source = CONTAINER_OF(base, struct stream_source, source);
	byte_stream_destroy(source->inner.stream);
	byte_stream_destroy(source->outer.stream);
	spool_destroy(source->spool);
	g_clear_pointer(&source->copy, stream_copy_destroy);
	for (size_t i = 0; i < source->spare_pages.count; i++)
		g_free(source->spare_pages.items[i]);
	g_free(source->spare_pages.items);
	pthread_mutex_destroy(&source->lock);
	g_free(source);
}

struct source *stream_source_create(const struct recording *recording, const char *name,
				    struct byte_stream *stream)
{
	static const struct source_type type = {
		.read = read_segment,
		.prepare = prepare_page,
		.release = release,
		.destroy = destroy,
		.reads_take_long = true,
	};
	struct stream_source *source = g_new(struct stream_source, 1);
	*source = (struct stream_source){
		.source = { .type = &type, .name = name },
		.recording = recording,
		.outer = { recording, stream, &source->source.gaps, .looks_ahead = true },
		.inner = { recording, payload_stream_create(), &source->inner_gaps,
			   .looks_ahead = false },
		.start = stream->position,
		.position = stream->position,
		.spool = spool_create(),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	source->keeper = stream->is_view ? source->inner.stream : stream;
	return &source->source;
}

void stream_source_allow_copy(struct source *base, struct recording *recording)
{
	CONTAINER_OF(base, struct stream_source, source)->copy = stream_copy_create(recording);
}
