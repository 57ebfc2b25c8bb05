// Bytes on their way out. A zeroed buffer is empty.
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/error.h"

struct buffer {
	uint8_t *data;
	size_t size, capacity;
};

void buffer_deinit(struct buffer *buffer);
void buffer_grow(struct buffer *buffer, size_t more);

// Returns room for `more` bytes at the end. The caller adds to `size` what it has used.
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (G_UNLIKELY(more >= buffer->capacity - buffer->size))
		buffer_grow(buffer, more);
	return buffer->data + buffer->size;
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
	if (size)
		memcpy(buffer_reserve(buffer, size), data, size);
	buffer->size += size;
}

static inline void buffer_append_string(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

// The contents with a NUL after them, which does not count in `size`.
static inline char *buffer_as_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return (char *)buffer->data;
}

void buffer_printf(struct buffer *buffer, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Writes everything, or says why not.
struct error *write_fully(int fd, const void *data, size_t size);
