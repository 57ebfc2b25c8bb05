// The raw bytes of a tracepoint's sample, as a printer reads them. As with a cursor, failure
// sticks and reads then give nothing, so that the printer looks at it once, at the end.
#pragma once

#include <glib.h>

#include "ingest/format/trace_fields.h"

struct payload {
	struct bytes bytes;
	bool is_big_endian;
	bool overrun;
	bool divided_by_zero;
};

static inline struct bytes payload_bytes(struct payload *payload, uint64_t offset, uint64_t size)
{
	if (G_LIKELY(offset <= payload->bytes.size && size <= payload->bytes.size - offset))
		return (struct bytes){ payload->bytes.data + offset, size };
	payload->overrun = true;
	return (struct bytes){ payload->bytes.data, 0 };
}

// 0 unless `size` is that of an integer.
static inline uint64_t payload_number(struct payload *payload, uint64_t offset, uint64_t size)
{
	struct bytes number = payload_bytes(payload, offset, size);
	const void *at = number.data;
	bool is_big = payload->is_big_endian;
	if (number.size == 4)
		return is_big ? GUINT32_FROM_BE(*(const unaligned_u32 *)at)
			      : GUINT32_FROM_LE(*(const unaligned_u32 *)at);
	if (number.size == 8)
		return is_big ? GUINT64_FROM_BE(*(const unaligned_u64 *)at)
			      : GUINT64_FROM_LE(*(const unaligned_u64 *)at);
	if (number.size == 2)
		return is_big ? GUINT16_FROM_BE(*(const unaligned_u16 *)at)
			      : GUINT16_FROM_LE(*(const unaligned_u16 *)at);
	return number.size == 1 ? *number.data : 0;
}

static inline struct bytes payload_contents(struct payload *payload,
					    const struct trace_field *field)
{
	struct bytes contents;
	if (G_LIKELY(trace_field_bytes(field, payload->bytes, &contents)))
		return contents;
	payload->overrun = true;
	return (struct bytes){ payload->bytes.data, 0 };
}

// The offset of the contents.
static inline uint64_t payload_start(struct payload *payload, const struct trace_field *field)
{
	return (uint64_t)(payload_contents(payload, field).data - payload->bytes.data);
}
