// Long output whose pieces are made on the pool and written in order, a few at a time.
#pragma once

#include "base/buffer.h"
#include "base/threads/pool.h"

// Appends the piece to `out`. Any worker may call it.
typedef void piece_maker(void *context, size_t piece, struct buffer *out);

struct error *pieces_write(struct pool *pool, size_t count, piece_maker *make, void *context,
			   int fd);
