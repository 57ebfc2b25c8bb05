// Compresses records as `perf record -z` does, but in frames that do not depend on each other, so
// that every worker can pack its own chunk.
// Threads: each worker has its own.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

#define PACKING_LEVEL 1
// The most that one compressed record expands to. A reader sizes its buffers by it.
#define MOST_UNPACKED_BYTES ((size_t)512 << 10)

struct record_packer;

struct record_packer *record_packer_create(void);
void record_packer_destroy(struct record_packer *packer);

// `records` are whole. perf's own types stay as they are, between the compressed ones.
void record_packer_pack(struct record_packer *packer, struct bytes records, struct buffer *out);
