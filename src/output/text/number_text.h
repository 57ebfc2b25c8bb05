// Numbers as text, for what is printed once per sample or frame: printf would be most of the cost.
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/digits.h"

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
	if (G_LIKELY(!is_negative && magnitude < EIGHT_DIGITS && width <= DIGITS_ROOM / 2)) {
		uint8_t *at = buffer_reserve(out, DIGITS_ROOM);
		uint64_t spread = spread_decimal((uint32_t)magnitude);
		unsigned skipped = leading_zero_digits(spread), length = 8 - skipped;
		size_t size = MAX(width, length);
		memset(at, fill, DIGITS_ROOM / 2);
		put_spread(at + size - length, spread + EVERY_BYTE('0'), skipped);
		out->size += size;
		return;
	}
	uint8_t text[1 + DIGITS_ROOM] = "-";
	size_t length = (size_t)(put_decimal(text + is_negative, magnitude) - text);
	append_padding(out, fill, width, length);
	buffer_append(out, text, length);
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
