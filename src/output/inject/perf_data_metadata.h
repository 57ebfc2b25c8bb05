// Encodes what in a perf.data describes its records.
#pragma once

#include "base/buffer.h"
#include "ingest/format/side_band.h"
#include "ingest/header/recording.h"

static inline void append_u32(struct buffer *out, uint32_t value)
{
	buffer_append(out, &value, sizeof(value));
}

static inline void append_u64(struct buffer *out, uint64_t value)
{
	buffer_append(out, &value, sizeof(value));
}

// Adds zeros until what follows `start` is a multiple of `unit`.
void append_alignment(struct buffer *out, size_t start, size_t unit);

// Returns where the record starts, for record_close().
size_t record_open(struct buffer *out, uint32_t type, uint16_t misc);
// Pads the record and sets its size. If that is too large, takes the record back and returns false.
bool record_close(struct buffer *out, size_t start);

// One size for the attrs of all events.
size_t common_attr_size(const struct recording *recording);
void append_ids(struct buffer *out, const struct event *event);
// The contents of three feature sections.
void append_command_line(struct buffer *out, const char *const *words); // NULL-ended.
void append_event_descriptions(struct buffer *out, const struct recording *recording,
			       bool converts);
void append_compression(struct buffer *out, uint32_t ratio);
// As a record of its own, or as an entry of the BUILD_ID section.
void append_build_id(struct buffer *out, bool is_record, const struct build_id_record *entry);
