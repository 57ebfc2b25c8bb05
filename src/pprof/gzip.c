#include "pprof/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "pprof/pprof.h"

#define MEBIBYTE ((size_t)1 << 20)
// Profiles shrink by 5 to 30 times, and deflate's limit is 1,032.
#define MOST_RATIO 300
#define SLACK (16 * MEBIBYTE)

#define GZIP_WINDOW (MAX_WBITS + 16)
#define RAW_WINDOW (-MAX_WBITS)
#define LEVEL 3
#define MEMORY_LEVEL 8
#define END_BYTES 10 // The empty final block, and the trailer.

static struct error *check_limits(uint64_t packed_size, uint64_t plain_size)
{
	if (plain_size > PPROF_MOST_BYTES)
		return error_format("unpacked, it is over the limit of %d GiB",
				    PPROF_MOST_GIBIBYTES);
	if (plain_size > SLACK + MOST_RATIO * packed_size)
		return error_format("unpacked, it is over the limit of %d times its size",
				    MOST_RATIO);
	return NULL;
}

static void must_start(int status)
{
	if (status != Z_OK)
		g_error("cannot start zlib: %s", zError(status));
}

bool gzip_is_start(struct bytes start)
{
	return start.size >= 2 && start.data[0] == 0x1f && start.data[1] == 0x8b;
}

size_t gzip_peek(struct bytes start, uint8_t *out, size_t size)
{
	z_stream stream = { .next_in = start.data,
			    .avail_in = (uInt)MIN(start.size, MEBIBYTE),
			    .next_out = out,
			    .avail_out = (uInt)size };
	must_start(inflateInit2(&stream, GZIP_WINDOW));
	inflate(&stream, Z_NO_FLUSH);
	inflateEnd(&stream);
	return size - stream.avail_out;
}

static struct error *unpack_members(z_stream *stream, struct bytes file, struct buffer *out)
{
	for (size_t used = 0;;) {
		stream->next_in = file.data + used;
		stream->avail_in = (uInt)MIN(file.size - used, MEBIBYTE);
		stream->next_out = buffer_reserve(out, MEBIBYTE / 4);
		stream->avail_out = MEBIBYTE / 4;
		int status = inflate(stream, Z_NO_FLUSH);
		used = (size_t)(stream->next_in - file.data);
		out->size = (size_t)(stream->next_out - out->data);
		if (status == Z_BUF_ERROR)
			return error_format("it is cut short");
		if (status != Z_OK && status != Z_STREAM_END)
			return error_format("its gzip data is damaged (%s)",
					    stream->msg ?: zError(status));
		struct error *err = check_limits(used, out->size);
		if (err || (status == Z_STREAM_END && used == file.size))
			return err;
		if (status == Z_STREAM_END)
			inflateReset(stream);
	}
}

struct error *gzip_unpack(struct bytes file, struct buffer *out)
{
	z_stream stream = { 0 };
	must_start(inflateInit2(&stream, GZIP_WINDOW));
	struct error *err = unpack_members(&stream, file, out);
	inflateEnd(&stream);
	return err;
}

struct gzip_piece gzip_piece_pack(const struct buffer *plain)
{
	struct gzip_piece piece = {
		.plain_size = plain->size,
		.crc = (uint32_t)crc32_z(0, plain->data, plain->size),
	};
	z_stream stream = { .next_in = plain->data };
	must_start(deflateInit2(&stream, LEVEL, Z_DEFLATED, RAW_WINDOW, MEMORY_LEVEL,
				Z_DEFAULT_STRATEGY));
	for (bool is_done = false; !is_done;) {
		size_t left = plain->size - (size_t)(stream.next_in - plain->data);
		stream.avail_in = (uInt)MIN(left, MEBIBYTE);
		stream.next_out = buffer_reserve(&piece.packed, MEBIBYTE / 16);
		stream.avail_out = MEBIBYTE / 16;
		// The flush ends the piece on a byte, with no final block.
		deflate(&stream, left <= MEBIBYTE ? Z_SYNC_FLUSH : Z_NO_FLUSH);
		piece.packed.size = (size_t)(stream.next_out - piece.packed.data);
		is_done = left <= MEBIBYTE && stream.avail_out;
	}
	deflateEnd(&stream);
	return piece;
}

struct error *gzip_join(struct gzip_piece *pieces, size_t count, struct buffer *out)
{
	static const uint8_t header[] = { 0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xff };
	static const uint8_t empty_final_block[] = { 3, 0 };
	size_t start = out->size;
	buffer_append(out, header, sizeof(header));
	struct error *err = NULL;
	uLong crc = 0;
	uint64_t plain_size = 0;
	for (struct gzip_piece *piece = pieces; piece < pieces + count; piece++) {
		buffer_append(out, piece->packed.data, piece->packed.size);
		buffer_deinit(&piece->packed);
		crc = crc32_combine(crc, piece->crc, (z_off_t)piece->plain_size);
		plain_size += piece->plain_size;
		err = err ?: check_limits(out->size - start, plain_size);
	}
	uint32_t trailer[] = { GUINT32_TO_LE((uint32_t)crc), GUINT32_TO_LE((uint32_t)plain_size) };
	buffer_append(out, empty_final_block, sizeof(empty_final_block));
	buffer_append(out, trailer, sizeof(trailer));
	return err;
}

void gzip_pad(struct buffer *out, size_t more)
{
	static const uint8_t empty_block[] = { 0, 0, 0, 0xff, 0xff };
	uint8_t end[END_BYTES];
	out->size -= sizeof(end);
	memcpy(end, out->data + out->size, sizeof(end));
	for (size_t added = 0; added < more; added += sizeof(empty_block))
		buffer_append(out, empty_block, sizeof(empty_block));
	buffer_append(out, end, sizeof(end));
}
