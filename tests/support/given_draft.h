// The recording that a test is making up: given_records.c adds to it, given_file.c writes it.
#pragma once

#include <string.h>

#include "support/given.h"

#define DRAFT_MAX_EVENTS 64
#define DRAFT_FEATURE_BITS 256
#define DRAFT_BUILD_ID_SIZE 20

struct draft_event {
	const char *name;
	struct perf_event_attr attr;
	const char *trace_format; // Or NULL.
};

struct draft {
	struct draft_event events[DRAFT_MAX_EVENTS];
	int event_count;
	bool is_big_endian;
	GByteArray *data;
	GByteArray *features[DRAFT_FEATURE_BITS];
};

// The current draft, which has at least one event.
struct draft *draft_get(void);
bool draft_is_big_endian(void);
struct draft_event *draft_event_at(int index);
// The section that describes what given_tracepoint() has added, or NULL.
GByteArray *draft_tracing_data(void);

static inline void put_bytes(GByteArray *out, const void *bytes, size_t size)
{
	if (size > 0)
		g_byte_array_append(out, bytes, size);
}

static inline void put_zeros(GByteArray *out, size_t size)
{
	if (size == 0)
		return;
	g_byte_array_set_size(out, out->len + size);
	memset(out->data + out->len - size, 0, size);
}

static inline void put_u16(GByteArray *out, uint16_t value)
{
	value = draft_is_big_endian() ? GUINT16_TO_BE(value) : value;
	put_bytes(out, &value, sizeof(value));
}

static inline void put_u32(GByteArray *out, uint32_t value)
{
	value = draft_is_big_endian() ? GUINT32_TO_BE(value) : value;
	put_bytes(out, &value, sizeof(value));
}

static inline void put_u64(GByteArray *out, uint64_t value)
{
	value = draft_is_big_endian() ? GUINT64_TO_BE(value) : value;
	put_bytes(out, &value, sizeof(value));
}

// With its NUL, in whole words.
static inline size_t padded_length(const char *text)
{
	return (strlen(text) + 8) / 8 * 8;
}

static inline void put_padded(GByteArray *out, const char *text)
{
	put_bytes(out, text, strlen(text));
	put_zeros(out, padded_length(text) - strlen(text));
}

// Writes DRAFT_BUILD_ID_SIZE bytes.
static inline void put_build_id(GByteArray *out, const char *hex)
{
	uint8_t id[DRAFT_BUILD_ID_SIZE] = { 0 };
	for (size_t i = 0; i < sizeof(id) && hex[2 * i]; i++)
		id[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 |
			g_ascii_xdigit_value(hex[2 * i + 1]);
	put_bytes(out, id, sizeof(id));
}

// One byte, and three of padding.
static inline void put_build_id_size(GByteArray *out, const char *hex)
{
	put_bytes(out, (uint8_t[4]){ strlen(hex) / 2 }, 4);
}

// Returns where the record starts, for end_record() to fill in its size.
static inline size_t begin_record(GByteArray *out, uint32_t type, uint16_t misc)
{
	put_u32(out, type);
	put_u16(out, misc);
	put_u16(out, 0);
	return out->len - sizeof(struct perf_event_header);
}

static inline void end_record(GByteArray *out, size_t start)
{
	if (out->len - start > UINT16_MAX)
		ck_abort_msg("a record cannot hold %zu bytes", out->len - start);
	uint16_t size = out->len - start;
	size = draft_is_big_endian() ? GUINT16_TO_BE(size) : size;
	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}
