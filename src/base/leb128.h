// Writes numbers in as few bytes as their size allows.
#pragma once

#include <stdint.h>

#define LEB128_MOST_BYTES 10

// Returns the end of what it wrote.
static inline uint8_t *leb128_put(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)value | 0x80;
	*at++ = (uint8_t)value;
	return at;
}

// 0, -1, 1, -2... become 0, 1, 2, 3...
static inline uint64_t zigzag(int64_t value)
{
	return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}
