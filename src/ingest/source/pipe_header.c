#include "ingest/source/pipe_header.h"

#include "ingest/header/byte_order.h"
#include "ingest/header/features.h"
#include "ingest/header/preamble.h"
#include "ingest/source/payload_stream.h"

// perf writes its header records first, so a stream that goes on for longer has no more of them.
#define MOST_BYTES_SEARCHED ((size_t)64 << 20)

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
	struct bytes section = cursor_bytes(&body, cursor_left(&body));
	if (feature >= FEATURE_COUNT || !section.size) // An empty one is the end mark.
		return;
	feature_keep_copy(recording, (unsigned)feature, section);
	recording->is_compressed |= feature == FEATURE_COMPRESSED;
}

static void read_update(struct recording *recording, struct cursor body)
{
	uint64_t kind = cursor_u64(&body);
	struct event *event = event_with_id(&recording->events, cursor_u64(&body));
	const char *name = cursor_string(&body);
	if (kind == EVENT_UPDATE_NAME && event && *name) {
		g_free(event->name);
		event->name = g_strdup(name);
	}
}

static struct error *read_header_record(struct recording *recording, struct bytes bytes)
{
	g_autofree struct record *record = g_memdup2(bytes.data, bytes.size);
	if (recording->is_swapped)
		swap_record(&recording->events, record);
	struct bytes payload = { bytes.data + record->size, bytes.size - record->size };
	if (record->type == RECORD_HEADER_ATTR)
		return read_attr(recording, record_body(record));
	if (record->type == RECORD_HEADER_FEATURE)
		read_feature(recording, record_body(record));
	else if (record->type == RECORD_EVENT_UPDATE)
		read_update(recording, record_body(record));
	else if (record->type == RECORD_ID_INDEX)
		preamble_take_id_index(&recording->events, record);
	else if (record->type == RECORD_HEADER_TRACING_DATA)
		feature_keep_copy(recording, FEATURE_TRACING_DATA, payload);
	return NULL;
}

// Gives nothing unless a whole record starts `offset` bytes ahead.
static struct error *peek_record(const struct recording *recording, struct byte_stream *stream,
				 size_t offset, struct bytes *ret)
{
	*ret = (struct bytes){ 0 };
	for (uint64_t wanted = sizeof(struct record); wanted && wanted <= MOST_BYTES_SEARCHED;) {
		struct bytes at_hand;
		struct error *err = byte_stream_peek(stream, offset + wanted, &at_hand);
		if (err || at_hand.size < offset + wanted)
			return err;
		struct bytes rest = { at_hand.data + offset, at_hand.size - offset };
		wanted = record_measure(rest, recording->is_swapped);
		if (wanted <= rest.size) {
			*ret = (struct bytes){ rest.data, wanted };
			return NULL;
		}
	}
	return NULL;
}

static struct error *read_opening(struct recording *recording, struct byte_stream *stream,
				  GByteArray *mappings)
{
	for (size_t offset = 0; offset < MOST_BYTES_SEARCHED;) {
		struct bytes record;
		struct error *err = peek_record(recording, stream, offset, &record);
		if (err || !record.size)
			return err;
		struct perf_event_header header = record_header(record.data, recording->is_swapped);
		recording->is_compressed |= record_type_is_compressed(header.type);
		recording->has_aux_trace |= header.type == RECORD_AUXTRACE_INFO;
		if (header.type == PERF_RECORD_SAMPLE || header.type == RECORD_FINISHED_ROUND ||
		    header.type == RECORD_FINISHED_INIT || record_type_is_compressed(header.type))
			return NULL;
		if (!recording->file &&
		    (header.type == PERF_RECORD_MMAP || header.type == PERF_RECORD_MMAP2))
			g_byte_array_append(mappings, record.data, (guint)record.size);
		err = header.type < RECORD_FIRST_OF_PERF ? NULL
							 : read_header_record(recording, record);
		if (err)
			return err;
		offset += record.size;
	}
	return NULL;
}

struct error *pipe_header_read(struct recording *recording, struct byte_stream *stream)
{
	g_autoptr(GByteArray) mappings = g_byte_array_new();
	struct error *err = read_opening(recording, stream, mappings);
	if (mappings->len && !recording->is_swapped)
		recording->opening =
			keep(recording, (struct bytes){ mappings->data, mappings->len });
	return err;
}
