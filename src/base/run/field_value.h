// The value of a tracepoint's field, whether it comes from a sample or from a saved profile.
#pragma once

#include "base/cursor.h"

enum field_type {
	FIELD_IS_MISSING,
	FIELD_IS_NUMBER,
	FIELD_IS_STRING,
	FIELD_IS_ARRAY,
};

struct field_value {
	enum field_type type;
	bool is_negative; // Then `number` is in two's complement.
	uint64_t number;
	struct bytes string; // Borrowed.
};

static inline struct field_value field_number(uint64_t number, bool is_signed)
{
	return (struct field_value){ FIELD_IS_NUMBER, is_signed && (int64_t)number < 0,
				     .number = number };
}

static inline struct field_value field_string(const void *text, size_t size)
{
	return (struct field_value){ FIELD_IS_STRING, .string = { text, size } };
}

// Errors are negative, and so would a kernel pointer be, which no sum may give away.
static inline bool field_can_weigh(struct field_value value)
{
	return (int64_t)value.number >= 0;
}

// Each takes the name of the input.
#define WEIGHTLESS_WARNING "%s: negative values and kernel pointers weigh 0"
#define OVERWEIGHT_WARNING "%s: the weights are too large to add up, so their sums are wrong"

// What the fields of C structs may be called.
static inline size_t field_name_length(const char *text)
{
	return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
}
