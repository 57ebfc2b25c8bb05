#include "ingest/source/payload_stream.h"

#include <zstd.h>

struct payload_stream {
	struct byte_stream stream;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer input;
	bool is_dry;
	const char *failure;
};

static struct error *fill(struct byte_stream *stream, uint8_t *to, size_t room, size_t *filled)
{
	struct payload_stream *payloads = CONTAINER_OF(stream, struct payload_stream, stream);
	ZSTD_outBuffer output = { .dst = to, .size = room };
	while (!output.pos && !payloads->is_dry && !payloads->failure) {
		size_t result = ZSTD_decompressStream(payloads->zstd, &output, &payloads->input);
		if (ZSTD_isError(result))
			payloads->failure = ZSTD_getErrorName(result);
		payloads->is_dry = payloads->input.pos == payloads->input.size && output.pos < room;
	}
	*filled = output.pos;
	return NULL;
}

static void destroy(struct byte_stream *stream)
{
	struct payload_stream *payloads = CONTAINER_OF(stream, struct payload_stream, stream);
	ZSTD_freeDStream(payloads->zstd);
	g_free(payloads);
}

struct byte_stream *payload_stream_create(void)
{
	struct payload_stream *payloads = g_new(struct payload_stream, 1);
	*payloads = (struct payload_stream){
		.stream = { .fill = fill, .destroy = destroy },
		.zstd = ZSTD_createDStream(),
		.is_dry = true,
	};
	if (!payloads->zstd)
		g_error("failed to allocate a decompressor");
	return &payloads->stream;
}

void payload_stream_feed(struct byte_stream *stream, const struct record *record)
{
	struct payload_stream *payloads = CONTAINER_OF(stream, struct payload_stream, stream);
	struct cursor body = record_body(record);
	uint64_t size = record->type == RECORD_COMPRESSED2 ? cursor_u64(&body) : cursor_left(&body);
	struct bytes payload = cursor_bytes(&body, size);
	if (body.overrun && !payloads->failure)
		payloads->failure = "a payload is larger than its record";
	payloads->input = (ZSTD_inBuffer){ .src = payload.data, .size = payload.size };
	payloads->is_dry = !payload.size;
}

const char *payload_stream_failure(const struct byte_stream *stream)
{
	return CONTAINER_OF(stream, const struct payload_stream, stream)->failure;
}
