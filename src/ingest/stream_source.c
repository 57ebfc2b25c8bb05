// Records stay where they were read or unpacked: the stream keeps them, and its buffer becomes the
// segment. That stream is the input itself, until a compressed record is met; from then on it is
// what those records hold, and the input's few other records are put in between.
#include "ingest/stream_source.h"

#include <inttypes.h>

#include "ingest/payload_stream.h"
#include "ingest/record_reader.h"
#include "ingest/spool.h"

#define SEGMENT_SIZE ((size_t)1 << 20)

struct stream_source {
	struct source source;
	const struct recording *recording;
	struct record_reader outer, inner; // The input, and what its compressed records hold.
	struct gap_log inner_gaps;
	struct byte_stream *keeper;
	uint64_t start, position; // Of the input, and of the next segment.

	// Segments beyond the source's share of RESIDENT_BUDGET go to the spool. Any worker may
	// lower the count. It orders nothing, and a stale value only moves a segment.
	atomic_size_t resident_bytes;
	struct spool *spool;
};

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

static struct error *make_segment(struct stream_source *source, struct segment **ret)
{
	struct buffer records = byte_stream_take_kept(source->keeper);
	size_t size = records.size;
	const uint8_t *data = records.data;
	bool is_spooled = atomic_load_explicit(&source->resident_bytes, memory_order_relaxed) >
			  RESIDENT_BUDGET / source->recording->sources->len;
	if (is_spooled) {
		struct error *err = spool_add(source->spool, (struct bytes){ data, size }, &data);
		buffer_deinit(&records);
		if (err)
			return err;
	} else {
		atomic_fetch_add_explicit(&source->resident_bytes, size, memory_order_relaxed);
	}
	*ret = segment_create(&source->source, data, size, source->position);
	(*ret)->is_mapped = is_spooled;
	source->position += size;
	return NULL;
}

static struct error *read_segment(struct source *base, struct segment **ret)
{
	struct stream_source *source = CONTAINER_OF(base, struct stream_source, source);
	*ret = NULL;
	struct error *err = keep_records(source);
	if (!err && source->keeper->kept)
		err = make_segment(source, ret);
	else
		report_compressed_damage(source);
	base->bytes_read = source->outer.stream->position - source->start;
	return error_wrap(err, "cannot read %s", base->name);
}

static void release(struct segment *segment)
{
	struct stream_source *source = CONTAINER_OF(segment->source, struct stream_source, source);
	if (segment->is_mapped) {
		spool_drop((struct bytes){ segment->data, segment->size });
		return;
	}
	g_free((void *)segment->data);
	atomic_fetch_sub_explicit(&source->resident_bytes, segment->size, memory_order_relaxed);
}

static void destroy(struct source *base)
{
	struct stream_source *source = CONTAINER_OF(base, struct stream_source, source);
	byte_stream_destroy(source->inner.stream);
	byte_stream_destroy(source->outer.stream);
	spool_destroy(source->spool);
	g_free(source);
}

struct source *stream_source_create(const struct recording *recording, const char *name,
				    struct byte_stream *stream)
{
	static const struct source_type type = {
		.read = read_segment,
		.release = release,
		.destroy = destroy,
	};
	struct stream_source *source = g_new(struct stream_source, 1);
	*source = (struct stream_source){
		.source = { .type = &type, .name = name },
		.recording = recording,
		.outer = { recording, stream, &source->source.gaps, .looks_ahead = true },
		.inner = { recording, payload_stream_create(), &source->inner_gaps,
			   .looks_ahead = false },
		.keeper = stream,
		.start = stream->position,
		.position = stream->position,
		.spool = spool_create(),
	};
	return &source->source;
}
