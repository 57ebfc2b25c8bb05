// Writes the digits of a number, eight at a time and without a loop over them.
// Each function needs DIGITS_ROOM bytes at `at`, may use them all, and returns the end of its text.
#pragma once

#include <glib.h>

#include "base/cursor.h"

#define DIGITS_ROOM 32

#define EVERY_BYTE(value) (UINT64_C(0x0101010101010101) * (value))
#define EIGHT_DIGITS 100000000

// A byte for each digit of a number below EIGHT_DIGITS, the first in the lowest. It halves the
// number three times, and divides all parts with one multiplication.
static inline uint64_t spread_decimal(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
	uint64_t pairs = (fours - 100 * hundreds) << 16 | hundreds;
	uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;
	return (pairs - 10 * tens) << 8 | tens;
}

static inline uint64_t spread_hex(uint32_t value)
{
	uint64_t fours = value >> 16 | (uint64_t)(value & 0xffff) << 32;
	uint64_t pairs = (fours >> 8 | fours << 16) & 0x00ff00ff00ff00ff;
	return (pairs >> 4 | pairs << 8) & EVERY_BYTE(15);
}

// Zero keeps one digit.
static inline unsigned leading_zero_digits(uint64_t spread)
{
	return (unsigned)__builtin_ctzll(spread | UINT64_C(1) << 56) / 8;
}

static inline uint8_t *put_spread(uint8_t *at, uint64_t characters, unsigned skipped)
{
	*(unaligned_u64 *)at = GUINT64_TO_LE(characters >> 8 * skipped);
	return at + 8 - skipped;
}

// The last `count` digits, from 1 to 8, of a number below EIGHT_DIGITS.
static inline uint8_t *put_last_digits(uint8_t *at, uint32_t value, unsigned count)
{
	return put_spread(at, spread_decimal(value) + EVERY_BYTE('0'), 8 - count);
}

static inline uint8_t *put_short_decimal(uint8_t *at, uint32_t value)
{
	uint64_t spread = spread_decimal(value);
	return put_spread(at, spread + EVERY_BYTE('0'), leading_zero_digits(spread));
}

static inline uint8_t *put_decimal(uint8_t *at, uint64_t value)
{
	if (G_LIKELY(value < EIGHT_DIGITS))
		return put_short_decimal(at, (uint32_t)value);
	uint64_t high = value / EIGHT_DIGITS;
	at = put_short_decimal(at, (uint32_t)(high < EIGHT_DIGITS ? high : high / EIGHT_DIGITS));
	if (high >= EIGHT_DIGITS)
		at = put_last_digits(at, high % EIGHT_DIGITS, 8);
	return put_last_digits(at, value % EIGHT_DIGITS, 8);
}

static inline uint64_t hex_characters(uint64_t spread)
{
	uint64_t letters = (spread + EVERY_BYTE(6)) >> 4 & EVERY_BYTE(1);
	return spread + EVERY_BYTE('0') + letters * ('a' - '0' - 10);
}

static inline uint8_t *put_hex(uint8_t *at, uint64_t value)
{
	uint64_t first = spread_hex((uint32_t)(value >> 32 ?: value));
	at = put_spread(at, hex_characters(first), leading_zero_digits(first));
	return value >> 32 ? put_spread(at, hex_characters(spread_hex((uint32_t)value)), 0) : at;
}
