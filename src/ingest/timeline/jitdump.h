// Decodes a jitdump file, in which a JIT compiler logs where and when it puts each function.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

struct jitdump_header {
	uint32_t size, pid;
	bool is_swapped;
	bool has_cpu_times; // Its times are cycles, not those of the monotonic clock.
};

struct jitdump_entry {
	uint64_t time;
	uint64_t start, size;
	uint64_t index;	    // Tells the functions apart.
	const char *name;   // Borrowed. NULL if the function was only moved.
	uint64_t old_start; // Of one that was moved.
};

struct error *jitdump_read_header(struct bytes file, struct jitdump_header *ret);
// Gives the next load or move from `offset` on, and steps past it. False at the end, or where a
// record is cut short or damaged; `offset` then stays before that record.
bool jitdump_next(const struct jitdump_header *header, struct bytes file, size_t *offset,
		  struct jitdump_entry *ret);
