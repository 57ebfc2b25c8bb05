#include "output/inject/record_packer.h"

#include <zstd.h>

#include "ingest/format/record.h"

#define MOST_PAYLOAD_BYTES (UINT16_MAX - sizeof(struct record))

struct record_packer {
	ZSTD_CCtx *context;
	struct buffer frame;
};

struct record_packer *record_packer_create(void)
{
	struct record_packer *packer = g_new0(struct record_packer, 1);
	packer->context = ZSTD_createCCtx();
	if (!packer->context)
		g_error("out of memory");
	return packer;
}

void record_packer_destroy(struct record_packer *packer)
{
	ZSTD_freeCCtx(packer->context);
	buffer_deinit(&packer->frame);
	g_free(packer);
}

// No record holds parts of two frames: perf would unpack the second to the wrong place.
static void pack_frame(struct record_packer *packer, const uint8_t *start, const uint8_t *end,
		       struct buffer *out)
{
	if (start == end)
		return;
	size_t room = ZSTD_compressBound((size_t)(end - start));
	uint8_t *frame = buffer_reserve(&packer->frame, room);
	size_t size = ZSTD_compressCCtx(packer->context, frame, room, start, (size_t)(end - start),
					PACKING_LEVEL);
	if (ZSTD_isError(size))
		g_error("cannot compress: %s", ZSTD_getErrorName(size));
	for (size_t done = 0; done < size; done += MOST_PAYLOAD_BYTES) {
		size_t length = MIN(size - done, MOST_PAYLOAD_BYTES);
		// The older of the two types, which every perf that decompresses can read.
		const struct record header = { .type = RECORD_COMPRESSED,
					       .size = (uint16_t)(sizeof(header) + length) };
		buffer_append(out, &header, sizeof(header));
		buffer_append(out, frame + done, length);
	}
}

void record_packer_pack(struct record_packer *packer, struct bytes records, struct buffer *out)
{
	if (!records.size)
		return;
	const uint8_t *start = records.data, *end = records.data + records.size;
	for (const uint8_t *at = start; at < end;) {
		const struct record *record = (const void *)at;
		const uint8_t *next = at + record_extent(record);
		bool stays_plain = record->type >= RECORD_FIRST_OF_PERF;
		if (stays_plain || (size_t)(next - start) > MOST_UNPACKED_BYTES) {
			pack_frame(packer, start, at, out);
			start = stays_plain ? next : at;
		}
		if (stays_plain)
			buffer_append(out, at, (size_t)(next - at));
		at = next;
	}
	pack_frame(packer, start, end, out);
}
