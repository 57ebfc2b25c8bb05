// Notes from the worker that made a chunk's output to the step that writes it, for the little that
// depends on earlier chunks. They ride at the end of the output's buffer.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

// Ends the buffer.
static inline void chunk_notes_attach(struct buffer *out, const void *notes, size_t size)
{
	uint64_t output_size = out->size;
	buffer_append(out, notes, size);
	buffer_append(out, &output_size, sizeof(output_size));
}

// Returns the notes, which may be unaligned. The output is the first `*output_size` bytes.
static inline struct cursor chunk_notes_detach(const struct buffer *out, size_t *output_size)
{
	size_t end = out->size - sizeof(uint64_t);
	*output_size = *(const unaligned_u64 *)(out->data + end);
	return cursor_over(out->data + *output_size, end - *output_size);
}
