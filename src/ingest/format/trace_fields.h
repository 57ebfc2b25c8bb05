// The fields of a tracepoint, and how to read them from a sample's raw bytes.
// Threads: immutable. Ownership: all lives in the recording's arena.
#pragma once

#include "base/arena.h"
#include "base/cursor.h"

enum trace_field_kind {
	TRACE_INTEGER,
	TRACE_STRING, // An array of plain char.
	TRACE_ARRAY,  // Of integers. What has no simpler shape, such as a struct, is one of bytes.
};

enum trace_field_place {
	TRACE_IN_PLACE,
	// The field is a word that says where the value lies, and how long it is.
	TRACE_DATA_LOC, // From the start of the data.
	TRACE_REL_LOC,	// From the end of that word.
	TRACE_TO_END,	// An array without a size takes the rest of the data.
};

struct trace_field {
	const char *name; // Letters, digits and underscores.
	const char *type; // As declared, without the array's brackets: "unsigned long".
	enum trace_field_kind kind;
	enum trace_field_place place;
	uint32_t offset, size;
	uint8_t integer_size; // 1, 2, 4 or 8: its own, or that of its elements.
	bool is_signed, is_pointer;
	bool may_be_address; // An integer that is a pointer or an unsigned long.
	bool is_swapped;     // It is in the other byte order.
	bool is_common;	     // Every event has it, as with common_pid.
};

struct trace_fields {
	const struct trace_field *items; // In the order of the format, so the common ones first.
	uint32_t count;
	uint32_t fixed_size;		     // Where the last one ends.
	uint32_t located_start, located_end; // Those that are not in place are among these.
	uint16_t type_word; // How the event's data begins: its id, in the recording's byte order.
};

#define FOR_EACH_TRACE_FIELD(field, fields)                                                        \
	for (const struct trace_field *field = (fields)->items;                                    \
	     field && field < (fields)->items + (fields)->count; field++)

// What the machine that recorded is like.
struct trace_abi {
	bool is_big_endian;
	uint8_t long_size;
};

// From the kernel's description of the event `id`. One that is not understood has no fields.
struct trace_fields trace_fields_parse(struct bytes text, uint32_t id, struct trace_abi abi,
				       struct arena *arena);
// NULL if there is none of that name.
const struct trace_field *trace_field_named(const struct trace_fields *fields, const char *name);

// A sample's `raw` if it holds these fields, else nothing: in a group that is read together, it is
// the leader's alone. The functions below take this as their `data`.
static inline struct bytes trace_data(const struct trace_fields *fields, struct bytes raw)
{
	bool is_its_own = raw.size >= 2 && *(const unaligned_u16 *)raw.data == fields->type_word;
	return is_its_own ? raw : (struct bytes){ 0 };
}

// Extended by its sign, if it has one.
static inline uint64_t trace_integer_at(const struct trace_field *field, const uint8_t *at)
{
	uint64_t value = field->integer_size == 4   ? *(const unaligned_u32 *)at
			 : field->integer_size == 8 ? *(const unaligned_u64 *)at
			 : field->integer_size == 2 ? *(const unaligned_u16 *)at
						    : *at;
	unsigned spare = 64 - 8 * field->integer_size;
	value = field->is_swapped ? __builtin_bswap64(value) : value << spare;
	return field->is_signed ? (uint64_t)((int64_t)value >> spare) : value >> spare;
}

// These three are false if the value lies outside the data, and then leave `ret` zeroed.

// Of a TRACE_INTEGER.
static inline bool trace_field_integer(const struct trace_field *field, struct bytes data,
				       uint64_t *ret)
{
	bool fits = field->offset + field->size <= data.size;
	*ret = fits ? trace_integer_at(field, data.data + field->offset) : 0;
	return fits;
}

// Of any kind: the bytes of its value.
static inline bool trace_field_bytes(const struct trace_field *field, struct bytes data,
				     struct bytes *ret)
{
	struct cursor c = cursor_from(data, field->offset);
	uint64_t size = field->place == TRACE_TO_END ? cursor_left(&c) : field->size;
	if (field->place == TRACE_DATA_LOC || field->place == TRACE_REL_LOC) {
		uint32_t word = cursor_u32(&c);
		word = field->is_swapped ? __builtin_bswap32(word) : word;
		if (field->place == TRACE_DATA_LOC)
			c.pos = data.data;
		cursor_take(&c, word & 0xffff, 1);
		size = word >> 16;
	}
	*ret = cursor_bytes(&c, size);
	return ret->data != NULL;
}

// The same, up to the first NUL. It is users' text, and need not be followed by a NUL.
static inline bool trace_field_string(const struct trace_field *field, struct bytes data,
				      struct bytes *ret)
{
	if (!trace_field_bytes(field, data, ret))
		return false;
	ret->size = strnlen((const char *)ret->data, ret->size);
	return true;
}

// Whether all fields lie within the data. The scan counts a sample as damaged if not, so others
// need only go without the value.
static inline bool trace_fields_fit(const struct trace_fields *fields, struct bytes data)
{
	for (uint32_t i = fields->located_start; i < fields->located_end; i++)
		if (!trace_field_bytes(&fields->items[i], data, &(struct bytes){ 0 }))
			return false;
	return data.size >= fields->fixed_size;
}

// `array` is what trace_field_bytes() gave.
static inline size_t trace_array_length(const struct trace_field *field, struct bytes array)
{
	return array.size / field->integer_size;
}

static inline uint64_t trace_array_element(const struct trace_field *field, struct bytes array,
					   size_t index)
{
	return trace_integer_at(field, array.data + index * field->integer_size);
}
