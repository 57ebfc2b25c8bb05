// Numbers as text, for what is printed once per sample or frame: printf would be most of the cost.
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

#define ADDRESS_WIDTH 16

// Like "%16lx", without the NUL.
static inline void address_text(uint64_t address, uint8_t text[ADDRESS_WIDTH])
{
	memset(text, ' ', ADDRESS_WIDTH);
	uint8_t *at = text + ADDRESS_WIDTH;
	do
		*--at = (uint8_t) "0123456789abcdef"[address & 15];
	while (address >>= 4);
}

static inline void append_repeated(struct buffer *out, char character, size_t count)
{
	memset(buffer_reserve(out, count), character, count);
	out->size += count;
}

static inline void append_padding(struct buffer *out, char fill, size_t width, size_t used)
{
	if (used < width)
		append_repeated(out, fill, width - used);
}

static inline void append_digits(struct buffer *out, bool is_negative, uint64_t magnitude,
				 char fill, size_t width)
{
	char text[sizeof("-18446744073709551615")], *end = text + sizeof(text), *at = end;
	do
		*--at = (char)('0' + magnitude % 10);
	while (magnitude /= 10);
	if (is_negative)
		*--at = '-';
	append_padding(out, fill, width, (size_t)(end - at));
	buffer_append(out, at, (size_t)(end - at));
}

// Like "%*lu", or "%0*lu" if `fill` is '0'.
static inline void append_unsigned(struct buffer *out, uint64_t value, char fill, size_t width)
{
	append_digits(out, false, value, fill, width);
}

// Like "%*d".
static inline void append_signed(struct buffer *out, int32_t value, size_t width)
{
	append_digits(out, value < 0, (uint64_t)ABS((int64_t)value), ' ', width);
}
