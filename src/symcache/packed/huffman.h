// The tables by which deflate's codes are looked up: the next bits of the stream are the index. A
// code that is longer than the index leads on to a second, small table.
// Threads: any.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LONGEST_CODE 15
#define MOST_SYMBOLS 288

// An entry is one word. From the low end: a byte with the bits to drop, which are the code and the
// extra bits after it; 4 bits with the length of the code alone; these flags; and a 16-bit value.
enum {
	CODE_LEADS_ON = 1 << 12, // The value is where the second table starts.
	CODE_ENDS_BLOCK = 1 << 13,
	CODE_IS_INVALID = 1 << 14,
	CODE_IS_LITERAL = 1 << 15,
};

// A code adds its length to this.
#define CODE_MEANING(value, extra_bits) ((uint32_t)(value) << 16 | (extra_bits))

// Each second table is as large as the longest code needs, and holds at least two codes.
#define HUFFMAN_TABLE_SIZE(index_bits, symbols)                                                    \
	((1 << (index_bits)) + ((symbols) / 2 << (LONGEST_CODE - (index_bits))))

// `lengths` has that of each symbol's code, or 0. False unless the codes fill the table exactly, or
// are a single one of one bit, or none.
bool huffman_table_fill(uint32_t *table, unsigned index_bits, const uint8_t *lengths, size_t count,
			uint32_t (*meaning_of)(unsigned symbol));

static inline uint64_t low_bits(uint64_t bits, unsigned count)
{
	return bits & (((uint64_t)1 << count) - 1);
}

static inline uint32_t huffman_look_up(const uint32_t *table, unsigned index_bits, uint64_t bits)
{
	uint32_t entry = table[low_bits(bits, index_bits)];
	if (__builtin_expect(entry & CODE_LEADS_ON, 0))
		entry = table[(entry >> 16) +
			      low_bits(bits >> index_bits, LONGEST_CODE - index_bits)];
	return entry;
}

// With the extra bits added. `bits` start with the code.
static inline size_t huffman_value(uint32_t entry, uint64_t bits)
{
	return (entry >> 16) + (low_bits(bits, (uint8_t)entry) >> (entry >> 8 & 63));
}
