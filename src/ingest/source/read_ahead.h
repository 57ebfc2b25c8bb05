// A thread that waits for the disk in the workers' stead. The kernel reads on only when a page near
// the end of its last request is touched, so workers that are busy unwinding leave the disk idle.
// Threads: one caller at a time.
#pragma once

#include "base/cursor.h"

#define READ_AHEAD_SIZE ((size_t)16 << 20)

// Borrows the mapping. Where no thread can be started, the calls below do nothing.
struct read_ahead *read_ahead_create(struct bytes mapped);
void read_ahead_destroy(struct read_ahead *ahead);
// Has the READ_AHEAD_SIZE bytes from `offset` on brought into the page cache, and does not wait.
// Offsets must not decrease.
void read_ahead_from(struct read_ahead *ahead, size_t offset);
