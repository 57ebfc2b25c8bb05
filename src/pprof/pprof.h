// Saved profiles: pprof files, ours and other producers'. docs/saved-profiles.md describes them.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/threads/pool.h"
#include "profile/sum/part.h"

// All that a saved profile can have besides dimensions.
#define PPROF_NEEDS (NEEDS_SYMBOLS | NEEDS_STACKS)

#define PPROF_MOST_GIBIBYTES 4
#define PPROF_MOST_BYTES ((uint64_t)PPROF_MOST_GIBIBYTES << 30) // Packed or not.

// Whether a file that starts so is meant as a profile, and not as a recording.
bool pprof_is_start(struct bytes start);
// Whether it is gzipped, and cannot well be anything else.
bool pprof_is_sure_start(struct bytes start);

struct pprof_reading {
	const char *name;    // The `file` of samples that have none. The result borrows it.
	bool inlines, lines; // As in struct symcache_options.
	uint32_t max_stack;
	struct pool *pool; // NULL to stay on the calling thread, which may then be any.
	struct dimension_list dimensions; // To read, besides those that every profile has room for.
};

// Nothing in `file` is trusted or borrowed. The result is meant for a sum: its functions may
// repeat, and its modules are its own.
struct error *pprof_read(struct bytes file, const struct pprof_reading *reading,
			 struct profile_part *ret);

// Appends a gzipped file whose bytes depend on the part's content alone. The part must be the
// result of a sum; its entries are renumbered, which leaves it fit only to be destroyed.
struct error *pprof_write(struct profile_part *part, struct pool *pool, struct buffer *out);
