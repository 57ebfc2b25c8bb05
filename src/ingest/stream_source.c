#include "ingest/stream_source.h"

#include <inttypes.h>

#include "ingest/payload_stream.h"

#define SEGMENT_SIZE ((size_t)1 << 20)
// With its payload. AUX buffers, the largest, are some megabytes.
#define LARGEST_RECORD ((uint64_t)1 << 30)

struct stream_source {
	struct source source;
	const struct recording *recording;
	struct byte_stream *outer, *inner; // The input, and what its compressed records hold.
	struct gap_log inner_gaps;
	uint64_t start, position; // Of the input, and of the next segment.
};

// Skips to the next record, or as far as can be told. It does not move if it must wait for bytes.
static struct error *skip_gap(const struct stream_source *source, struct byte_stream *stream,
			      struct gap_log *gaps, bool *moved)
{
	struct bytes at_hand;
	struct error *err =
		byte_stream_peek(stream, 2 * (uint64_t)RECORD_SEARCH_LOOKAHEAD, &at_hand);
	*moved = stream->has_ended || at_hand.size >= 2 * (size_t)RECORD_SEARCH_LOOKAHEAD;
	if (err || !*moved)
		return err;
	size_t until = at_hand.size - (stream->has_ended ? 0 : RECORD_SEARCH_LOOKAHEAD);
	size_t next = find_record(&source->recording->events, at_hand.data, 1, until, at_hand.size);
	// If nothing was found, stop on a byte that was ruled out, so that the search goes on.
	stream->is_in_gap = next == until && !stream->has_ended;
	next -= stream->is_in_gap;
	gap_log_add(gaps, (struct gap){ stream->position, next });
	byte_stream_consume(stream, next);
	return NULL;
}

// Consumes the next whole record, which holds until the stream is used again. Gives NULL if there
// is none for now.
static struct error *next_record(const struct stream_source *source, struct byte_stream *stream,
				 struct gap_log *gaps, const struct record **ret)
{
	*ret = NULL;
	for (uint64_t wanted = sizeof(struct record);;) {
		struct bytes at_hand;
		struct error *err = byte_stream_peek(stream, wanted, &at_hand);
		if (err || !at_hand.size || (at_hand.size < wanted && !stream->has_ended))
			return err;
		const struct record *record = (const void *)at_hand.data;
		if (at_hand.size >= wanted && !stream->is_in_gap &&
		    record_header_is_sound(record)) {
			wanted = at_hand.size < record->size ? record->size : record_extent(record);
			if (wanted <= at_hand.size) {
				byte_stream_consume(stream, wanted);
				*ret = record;
				return NULL;
			}
			if (wanted <= LARGEST_RECORD)
				continue;
		}
		bool moved;
		err = skip_gap(source, stream, gaps, &moved);
		if (err || !moved)
			return err;
		wanted = sizeof(struct record);
	}
}

static struct error *next_unpacked_record(struct stream_source *source, const struct record **ret)
{
	for (;;) {
		struct error *err = next_record(source, source->inner, &source->inner_gaps, ret);
		if (err || *ret || source->inner->has_ended)
			return err;
		err = next_record(source, source->outer, &source->source.gaps, ret);
		if (err || (*ret && !record_is_compressed(*ret)))
			return err;
		if (*ret)
			payload_stream_feed(source->inner, *ret);
		else
			source->inner->has_ended = true;
	}
}

static void report_compressed_damage(const struct stream_source *source)
{
	struct warnings *warnings = source->recording->run->warnings;
	g_autofree char *name = g_strdup_printf("the compressed data of %s", source->source.name);
	gap_log_report(&source->inner_gaps, name, warnings);
	const char *failure = payload_stream_failure(source->inner);
	if (failure)
		warnings_add(warnings, WARNING_DAMAGE,
			     "%s is damaged (%s): all after its first %" PRIu64
			     " bytes was skipped",
			     name, failure, source->inner->position);
}

static struct error *read_segment(struct source *base, struct segment **ret)
{
	struct stream_source *source = CONTAINER_OF(base, struct stream_source, source);
	struct buffer records = { 0 };
	buffer_reserve(&records, SEGMENT_SIZE + UINT16_MAX);
	struct error *err = NULL;
	for (const struct record *record; records.size < SEGMENT_SIZE;) {
		err = next_unpacked_record(source, &record);
		if (err || !record)
			break;
		buffer_append(&records, record, record_extent(record));
	}
	base->bytes_read = source->outer->position - source->start;
	*ret = NULL;
	if (err || !records.size) {
		buffer_deinit(&records);
		report_compressed_damage(source);
		return error_wrap(err, "cannot read %s", base->name);
	}
	*ret = segment_create(base, records.data, records.size, source->position);
	source->position += records.size;
	return NULL;
}

static void release(struct segment *segment)
{
	g_free((void *)segment->data);
}

static void destroy(struct source *base)
{
	struct stream_source *source = CONTAINER_OF(base, struct stream_source, source);
	byte_stream_destroy(source->inner);
	byte_stream_destroy(source->outer);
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
		.outer = stream,
		.inner = payload_stream_create(),
		.start = stream->position,
		.position = stream->position,
	};
	return &source->source;
}
