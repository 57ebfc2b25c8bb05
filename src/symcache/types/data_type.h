// The type of the data that an instruction reads or writes, and the place in it.
// Threads: any. Ownership: results are immutable, and valid until symcache_destroy(). Names are
//   users' text.
#pragma once

#include "base/buffer.h"

struct data_member {
	const char *type_name;
	const char *name; // "" for a base class, or an anonymous struct or union.
	uint64_t offset;  // In the whole type.
	uint64_t size;	  // For a bit-field, of the bytes that it touches.
	uint32_t bits;	  // Of a bit-field, else 0.
	uint32_t depth;
	bool has_members; // They follow it, one level deeper.
};

// Within a binary, types of one name and layout have one address.
struct data_type {
	const char *name;
	uint64_t size;
	const struct data_member *members; // The first is the type itself.
	size_t member_count;		   // 0 for what only stands in for a type.
};

struct data_access {
	const struct data_type *type; // Never NULL, but may be one of those below.
	uint64_t offset;
	bool is_of_previous; // It is that of the instruction before, for which a sample here
			     // counts.
};

extern const struct data_type unknown_data_type, stack_operation_type, stack_canary_type;

static inline bool data_member_holds(const struct data_member *member, uint64_t offset)
{
	return offset - member->offset < member->size;
}

// The path of the member there, as in "at.x", or "u.i|u.f" where several share the place.
void data_access_append_member(struct buffer *out, struct data_access access);
