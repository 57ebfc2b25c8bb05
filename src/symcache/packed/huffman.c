#include "symcache/packed/huffman.h"

#include <glib.h>
#include <string.h>

#define ALL_CODES (1U << LONGEST_CODE)

// The stream has a code's highest bit first, so that is the lowest of an index.
static unsigned reversed(unsigned code)
{
	code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
	code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
	code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
	return GUINT16_SWAP_LE_BE(code) >> (16 - LONGEST_CODE);
}

// The symbols in the order of their codes: by length, and first those that have none.
struct code_order {
	uint16_t symbols[MOST_SYMBOLS];
	uint16_t ends[LONGEST_CODE + 1]; // Of those of each length.
};

static bool order_symbols(struct code_order *order, const uint8_t *lengths, size_t count)
{
	unsigned counts[LONGEST_CODE + 1] = { 0 }, used = 0;
	for (size_t symbol = 0; symbol < count; symbol++)
		counts[lengths[symbol]]++;
	order->ends[0] = 0;
	for (unsigned length = 1; length <= LONGEST_CODE; length++) {
		order->ends[length] = (uint16_t)(order->ends[length - 1] + counts[length - 1]);
		used += counts[length] * (ALL_CODES >> length);
	}
	if (used && used != ALL_CODES && !(used == ALL_CODES / 2 && counts[1]))
		return false;
	for (size_t symbol = 0; symbol < count; symbol++)
		order->symbols[order->ends[lengths[symbol]]++] = (uint16_t)symbol;
	return true;
}

static void add_long_code(uint32_t *table, unsigned index_bits, unsigned *table_end, unsigned code,
			  uint32_t entry)
{
	unsigned size = ALL_CODES >> index_bits, step = 1U << ((entry >> 8 & 0xf) - index_bits);
	uint32_t *link = &table[low_bits(code, index_bits)];
	if (!(*link & CODE_LEADS_ON)) {
		*link = *table_end << 16 | CODE_LEADS_ON;
		*table_end += size;
	}
	for (unsigned index = code >> index_bits; index < size; index += step)
		table[(*link >> 16) + index] = entry;
}

// The table is doubled for each further bit, so a short code is written once and then copied.
bool huffman_table_fill(uint32_t *table, unsigned index_bits, const uint8_t *lengths, size_t count,
			uint32_t (*meaning_of)(unsigned symbol))
{
	struct code_order order;
	if (!order_symbols(&order, lengths, count))
		return false;
	table[0] = CODE_IS_INVALID;
	unsigned padded_code = 0, table_end = 1U << index_bits;
	for (unsigned length = 1; length <= LONGEST_CODE; length++) {
		if (length <= index_bits)
			memcpy(table + (1U << (length - 1)), table, sizeof(*table) << (length - 1));
		for (unsigned i = order.ends[length - 1]; i < order.ends[length]; i++) {
			uint32_t entry = meaning_of(order.symbols[i]) + (length << 8 | length);
			if (length <= index_bits)
				table[reversed(padded_code)] = entry;
			else
				add_long_code(table, index_bits, &table_end, reversed(padded_code),
					      entry);
			padded_code += ALL_CODES >> length;
		}
	}
	return true;
}
