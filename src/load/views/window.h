// The recent samples of a recording that has no end. It keeps a profile for each step of time,
// and each has its own copy of its names, so that what named them can go.
// Threads: the pool's creator.
#pragma once

#include "base/buffer.h"
#include "load/interim.h"

struct window;

// `length` is in microseconds; with 0 it drops nothing. It borrows the pool.
struct window *window_create(struct pool *pool, int64_t length);
void window_destroy(struct window *window);
DEFINE_SCOPED(struct window, window_destroy)

// The samples from the last call, or from the window's creation, until now. It only reads them.
void window_add(struct window *window, struct profile *step);
// The sum of what it holds, which must be something. It borrows nothing.
struct interim *window_sum(const struct window *window);

// The bytes of a saved profile, for one that borrows nothing. Any thread may call this with a pool
// of its own.
struct error *window_save(const struct profile *sum, struct pool *pool, struct buffer *out);
