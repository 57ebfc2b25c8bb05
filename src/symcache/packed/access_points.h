// The places at which inflating a stream can begin. Each needs the window of output before it. They
// cut the output into *pieces*, of some hundred kilobytes.
// Threads: one makes or loads them; then any may read.
#pragma once

#include <pthread.h>

#include "base/vector.h"
#include "symcache/packed/cache_folder.h"
#include "symcache/packed/stream.h"

struct access_point {
	uint64_t position, offset; // In the stream, and in its output.
	uint64_t window_hash;
	uint64_t adler; // The checksum of the piece that starts here.
};

// The first bytes of a compilation unit. libdw finds a unit by hopping through all before it.
#define LONGEST_UNIT_HEAD 512

struct unit_head {
	uint64_t offset, size;
};

struct access_points {
	const struct stream *stream;
	VECTOR(struct access_point) points; // And a last one, which is the end.
	VECTOR(struct unit_head) heads;
	struct buffer head_bytes; // One after the other.

	struct cache_file *file; // It starts with the windows. NULL if there is none.
	struct cache_key key;

	pthread_mutex_t lock; // Guards the rest.
	uint8_t *windows;     // NULL as long as those in the file will do.
};

void access_points_init(struct access_points *points, const struct stream *stream);
void access_points_deinit(struct access_points *points);

// For new ones: true if an earlier run has left them in the cache. If not, makes room for `most`,
// there or else in memory. They are then to be added in order, and the last call says if all is
// well.
bool access_points_load(struct access_points *points, size_t most);
void access_points_add(struct access_points *points, struct access_point point,
		       const uint8_t *window);
void access_points_add_head(struct access_points *points, uint64_t offset, struct bytes head);
void access_points_save(struct access_points *points, bool are_whole);

// The piece that holds the offset.
size_t access_points_find(const struct access_points *points, uint64_t offset);
void access_points_start(struct access_points *points, size_t piece, struct inflater *inflater);
