// Puts the output of chunks, which workers finish in any order, back into the chunks' order.
// It holds a fixed number of buffers, so a slow reader stops the workers instead of filling memory.
// Threads: the caller's lock guards every call. A claimed or taken buffer is its holder's alone.
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

struct ordered_writer;

struct ordered_writer *ordered_writer_create(unsigned workers);
void ordered_writer_destroy(struct ordered_writer *writer);

// Whether to wake one more worker, to fill a buffer.
bool ordered_writer_wants_help(const struct ordered_writer *writer, unsigned busy_workers);
// The oldest chunk always has room.
bool ordered_writer_has_room(const struct ordered_writer *writer);
// Gives an empty buffer for the next chunk, to be handed back once it is filled.
struct buffer *ordered_writer_claim(struct ordered_writer *writer);
void ordered_writer_filled(struct ordered_writer *writer, struct buffer *buffer);

// The oldest buffer, if it is filled and nobody is writing; else NULL.
struct buffer *ordered_writer_take(struct ordered_writer *writer);
void ordered_writer_written(struct ordered_writer *writer, struct buffer *buffer);
