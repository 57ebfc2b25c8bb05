#include "ingest/pipe_header.h"

#include "ingest/payload_stream.h"

// perf writes its header records first, so a stream that goes on for longer has no more of them.
#define MOST_BYTES_SEARCHED ((size_t)64 << 20)
#define UPDATE_NAME 2

static struct bytes keep(struct recording *recording, struct bytes bytes)
{
	return (struct bytes){ arena_copy(&recording->arena, bytes.data, bytes.size), bytes.size };
}

static struct error *read_attr(struct recording *recording, struct cursor body)
{
	struct cursor fields = body;
	cursor_u32(&fields);
	struct bytes attr = cursor_bytes(&body, cursor_u32(&fields) ?: PERF_ATTR_SIZE_VER0);
	return event_list_add(&recording->events, keep(recording, attr),
			      cursor_bytes(&body, cursor_left(&body)));
}

static void read_feature(struct recording *recording, struct cursor body)
{
	uint64_t feature = cursor_u64(&body);
	// An empty one is the end mark.
	if (feature < FEATURE_COUNT && cursor_left(&body))
		recording->features[feature] =
			keep(recording, cursor_bytes(&body, cursor_left(&body)));
}

static void read_update(struct recording *recording, struct cursor body)
{
	uint64_t kind = cursor_u64(&body);
	struct event *event = event_with_id(&recording->events, cursor_u64(&body));
	const char *name = cursor_string(&body);
	if (kind == UPDATE_NAME && event && *name) {
		g_free(event->name);
		event->name = g_strdup(name);
	}
}

static struct error *read_header_record(struct recording *recording, const struct record *record)
{
	struct bytes payload = { (const uint8_t *)record + record->size,
				 record_extent(record) - record->size };
	if (record->type == RECORD_HEADER_ATTR)
		return read_attr(recording, record_body(record));
	if (record->type == RECORD_HEADER_FEATURE)
		read_feature(recording, record_body(record));
	else if (record->type == RECORD_EVENT_UPDATE)
		read_update(recording, record_body(record));
	else if (record->type == RECORD_HEADER_TRACING_DATA)
		recording->features[FEATURE_TRACING_DATA] = keep(recording, payload);
	return NULL;
}

// Gives NULL unless a whole record starts `offset` bytes ahead.
static struct error *peek_record(struct byte_stream *stream, size_t offset,
				 const struct record **ret)
{
	*ret = NULL;
	for (uint64_t wanted = sizeof(struct record); wanted <= MOST_BYTES_SEARCHED;) {
		struct bytes at_hand;
		struct error *err = byte_stream_peek(stream, offset + wanted, &at_hand);
		if (err || at_hand.size < offset + wanted)
			return err;
		const struct record *record = (const void *)(at_hand.data + offset);
		size_t left = at_hand.size - offset;
		if (!record_header_is_sound(record))
			return NULL;
		wanted = left < record->size ? record->size : record_extent(record);
		if (wanted <= left) {
			*ret = record;
			return NULL;
		}
	}
	return NULL;
}

struct error *pipe_header_read(struct recording *recording, struct byte_stream *stream)
{
	for (size_t offset = 0; offset < MOST_BYTES_SEARCHED;) {
		const struct record *record;
		struct error *err = peek_record(stream, offset, &record);
		if (err || !record || record->type == PERF_RECORD_SAMPLE ||
		    record->type == RECORD_FINISHED_ROUND || record_is_compressed(record))
			return err;
		err = read_header_record(recording, record);
		if (err)
			return err;
		offset += record_extent(record);
	}
	return NULL;
}
