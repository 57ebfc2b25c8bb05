#include "symcache/packed/inflate.h"

#include "symcache/packed/huffman.h"

#define LITERAL_INDEX_BITS 11
#define DISTANCE_INDEX_BITS 9
#define LENGTH_INDEX_BITS 7

#define END_OF_BLOCK 256
#define LITERAL_SYMBOLS 286 // With the end of the block and the lengths of matches.
#define DISTANCE_SYMBOLS 30
#define MOST_DISTANCE_SYMBOLS 32
#define LENGTH_SYMBOLS 19

#define COPY_STEP 16
#define MOST_BYTES_PER_STEP (2 + 258 + 2 * COPY_STEP)

#define INLINE static inline __attribute__((always_inline))

enum block_type {
	STORED_BLOCK,
	FIXED_BLOCK,
	DYNAMIC_BLOCK,
};

// Past the end of the stream it gives zeros, so its user looks at the position afterwards.
struct bit_reader {
	struct bytes stream;
	size_t next_byte;
	uint64_t bits;
	unsigned count; // Of the valid bits, in its low byte.
};

struct codes {
	uint32_t literals[HUFFMAN_TABLE_SIZE(LITERAL_INDEX_BITS, MOST_SYMBOLS)];
	uint32_t distances[HUFFMAN_TABLE_SIZE(DISTANCE_INDEX_BITS, MOST_DISTANCE_SYMBOLS)];
};

static uint64_t last_word(struct bytes stream, size_t offset)
{
	uint64_t word = 0;
	if (offset < stream.size)
		memcpy(&word, stream.data + offset, stream.size - offset);
	return word;
}

// Leaves at least 56 bits, and takes no branch on how many there were.
INLINE void refill(struct bit_reader *r)
{
	uint64_t word = G_LIKELY(r->next_byte + sizeof(word) <= r->stream.size)
				? *(const unaligned_u64 *)(r->stream.data + r->next_byte)
				: last_word(r->stream, r->next_byte);
	r->bits |= GUINT64_FROM_LE(word) << (r->count & 63);
	r->next_byte += 7 - (r->count >> 3 & 7);
	r->count |= 56;
}

// Only the low byte of `count` matters, so it may be a table's entry.
INLINE void drop(struct bit_reader *r, uint32_t count)
{
	r->bits >>= count & 63;
	r->count -= count;
}

INLINE unsigned take(struct bit_reader *r, unsigned count)
{
	refill(r);
	unsigned value = (unsigned)low_bits(r->bits, count);
	drop(r, count);
	return value;
}

INLINE struct bit_reader reader_at(struct bytes stream, uint64_t position)
{
	struct bit_reader r = { .stream = stream, .next_byte = position / 8 };
	take(&r, position % 8);
	return r;
}

INLINE uint64_t position_of(const struct bit_reader *r)
{
	return (uint64_t)r->next_byte * 8 - (uint8_t)r->count;
}

static uint32_t meaning_of_literal(unsigned symbol)
{
	if (symbol <= END_OF_BLOCK)
		return symbol == END_OF_BLOCK ? CODE_ENDS_BLOCK
					      : CODE_MEANING(symbol, 0) | CODE_IS_LITERAL;
	if (symbol >= LITERAL_SYMBOLS - 1)
		return symbol < LITERAL_SYMBOLS ? CODE_MEANING(258, 0) : CODE_IS_INVALID;
	unsigned rank = symbol - (END_OF_BLOCK + 1), extra_bits = rank < 4 ? 0 : rank / 4 - 1;
	return CODE_MEANING(3 + (rank < 4 ? rank : (4 + rank % 4) << extra_bits), extra_bits);
}

static uint32_t meaning_of_distance(unsigned symbol)
{
	if (symbol >= DISTANCE_SYMBOLS)
		return CODE_IS_INVALID;
	unsigned extra_bits = symbol < 2 ? 0 : symbol / 2 - 1;
	return CODE_MEANING(1 + (symbol < 2 ? symbol : (2 + symbol % 2) << extra_bits), extra_bits);
}

static uint32_t meaning_of_length(unsigned symbol)
{
	return CODE_MEANING(symbol, 0);
}

static bool make_codes(struct codes *codes, const uint8_t *lengths, size_t literals,
		       size_t distances)
{
	return lengths[END_OF_BLOCK] &&
	       huffman_table_fill(codes->literals, LITERAL_INDEX_BITS, lengths, literals,
				  meaning_of_literal) &&
	       huffman_table_fill(codes->distances, DISTANCE_INDEX_BITS, lengths + literals,
				  distances, meaning_of_distance);
}

static bool make_fixed_codes(struct codes *codes)
{
	uint8_t lengths[MOST_SYMBOLS + MOST_DISTANCE_SYMBOLS];
	for (size_t i = 0; i < sizeof(lengths); i++)
		lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < MOST_SYMBOLS ? 8 : 5;
	return make_codes(codes, lengths, MOST_SYMBOLS, MOST_DISTANCE_SYMBOLS);
}

// The lengths of a block's codes are themselves coded, with symbols from 16 on for runs.
static bool read_lengths(struct bit_reader *r, const uint32_t *table, uint8_t *lengths,
			 size_t count)
{
	for (size_t done = 0; done < count;) {
		refill(r);
		uint32_t entry = table[low_bits(r->bits, LENGTH_INDEX_BITS)], symbol = entry >> 16;
		drop(r, entry);
		size_t run = symbol < 16    ? 1
			     : symbol == 16 ? 3 + take(r, 2)
			     : symbol == 17 ? 3 + take(r, 3)
					    : 11 + take(r, 7);
		if ((entry & CODE_IS_INVALID) || run > count - done || (symbol == 16 && !done))
			return false;
		int length = symbol < 16 ? (int)symbol : symbol == 16 ? lengths[done - 1] : 0;
		memset(lengths + done, length, run);
		done += run;
	}
	return true;
}

static bool read_dynamic_codes(struct bit_reader *r, struct codes *codes)
{
	static const uint8_t order[LENGTH_SYMBOLS] = { 16, 17, 18, 0, 8,  7, 9,	 6, 10, 5,
						       11, 4,  12, 3, 13, 2, 14, 1, 15 };
	size_t literals = END_OF_BLOCK + 1 + take(r, 5), distances = 1 + take(r, 5);
	if (literals > LITERAL_SYMBOLS || distances > DISTANCE_SYMBOLS)
		return false;
	uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
	memset(lengths, 0, LENGTH_SYMBOLS);
	for (unsigned i = 0, count = 4 + take(r, 4); i < count; i++)
		lengths[order[i]] = (uint8_t)take(r, 3);
	uint32_t table[1 << LENGTH_INDEX_BITS];
	return huffman_table_fill(table, LENGTH_INDEX_BITS, lengths, LENGTH_SYMBOLS,
				  meaning_of_length) &&
	       read_lengths(r, table, lengths, literals + distances) &&
	       make_codes(codes, lengths, literals, distances);
}

// Writes up to two steps too far, which spares most matches a loop.
INLINE void copy_match(uint8_t *to, size_t distance, size_t length)
{
	const uint8_t *from = to - distance;
	if (G_LIKELY(distance >= COPY_STEP)) {
		memcpy(to, from, COPY_STEP);
		for (size_t done = COPY_STEP; done < length; done += COPY_STEP)
			memcpy(to + done, from + done, COPY_STEP);
		return;
	}
	for (size_t done = 0; done < length; done += distance) // Only `distance` bytes are right.
		memmove(to + done, from + done, COPY_STEP);
}

// Up to the end of the block or of the room in `out`. Returns the flags that ended the block, or 0.
INLINE uint32_t decode(struct bit_reader *reader, const struct codes *codes, struct buffer *out)
{
	struct bit_reader r = *reader; // In registers.
	uint8_t *to = out->data + out->size, *end = out->data + out->capacity - MOST_BYTES_PER_STEP;
	uint32_t ending = 0;
	refill(&r);
	uint32_t entry = huffman_look_up(codes->literals, LITERAL_INDEX_BITS, r.bits);
	while (to < end) {
		if (entry & CODE_IS_LITERAL) {
			drop(&r, entry);
			*to++ = (uint8_t)(entry >> 16);
			entry = huffman_look_up(codes->literals, LITERAL_INDEX_BITS, r.bits);
			if (entry & CODE_IS_LITERAL) {
				drop(&r, entry);
				*to++ = (uint8_t)(entry >> 16);
				entry = huffman_look_up(codes->literals, LITERAL_INDEX_BITS,
							r.bits);
			}
			refill(&r);
			if (entry & CODE_IS_LITERAL)
				continue;
		}
		size_t length = huffman_value(entry, r.bits);
		drop(&r, entry);
		ending = entry & (CODE_ENDS_BLOCK | CODE_IS_INVALID);
		if (G_UNLIKELY(ending))
			break;
		entry = huffman_look_up(codes->distances, DISTANCE_INDEX_BITS, r.bits);
		ending = entry & CODE_IS_INVALID;
		if (G_UNLIKELY(ending))
			break;
		size_t distance = huffman_value(entry, r.bits);
		drop(&r, entry);
		// A refill leaves all 64 bits right, so 16 are left for this look ahead.
		entry = huffman_look_up(codes->literals, LITERAL_INDEX_BITS, r.bits);
		refill(&r);
		copy_match(to, distance, length);
		to += length;
	}
	out->size = (size_t)(to - out->data);
	*reader = r;
	return ending;
}

#ifdef __x86_64__
// It has shifts and masks by a variable count in one instruction.
__attribute__((target("bmi2"))) static uint32_t
decode_with_bmi2(struct bit_reader *r, const struct codes *codes, struct buffer *out)
{
	return decode(r, codes, out);
}
#endif

static uint32_t decode_on_this_cpu(struct bit_reader *r, const struct codes *codes,
				   struct buffer *out)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("bmi2"))
		return decode_with_bmi2(r, codes, out);
#endif
	return decode(r, codes, out);
}

static bool inflate_coded(struct bit_reader *r, const struct codes *codes, struct buffer *out,
			  size_t most)
{
	uint32_t ending = 0;
	while (!ending && out->size <= most && position_of(r) / 8 < r->stream.size) {
		buffer_reserve(out, 2 * MOST_BYTES_PER_STEP);
		ending = decode_on_this_cpu(r, codes, out);
	}
	return ending == CODE_ENDS_BLOCK;
}

static bool copy_stored(struct bit_reader *r, struct buffer *out)
{
	struct cursor c = cursor_from(r->stream, (position_of(r) + 7) / 8);
	uint16_t size = cursor_u16(&c), complement = cursor_u16(&c);
	struct bytes stored = cursor_bytes(&c, GUINT16_FROM_LE(size));
	if (c.overrun || (size ^ complement) != UINT16_MAX)
		return false;
	buffer_append(out, stored.data, stored.size);
	*r = reader_at(r->stream, (uint64_t)(c.pos - r->stream.data) * 8);
	return true;
}

static bool inflate_body(struct bit_reader *r, struct buffer *out, size_t most)
{
	struct codes codes;
	switch (take(r, 2)) {
	case STORED_BLOCK:
		return copy_stored(r, out);
	case FIXED_BLOCK:
		return make_fixed_codes(&codes) && inflate_coded(r, &codes, out, most);
	case DYNAMIC_BLOCK:
		return read_dynamic_codes(r, &codes) && inflate_coded(r, &codes, out, most);
	default:
		return false;
	}
}

enum block_end inflate_block(struct bytes stream, uint64_t *position, struct buffer *out,
			     size_t most)
{
	struct bit_reader r = reader_at(stream, *position);
	bool is_last = take(&r, 1);
	if (!inflate_body(&r, out, most) || position_of(&r) > (uint64_t)stream.size * 8)
		return BLOCK_DAMAGED;
	*position = position_of(&r);
	return is_last ? BLOCK_IS_LAST : BLOCK_IS_FOLLOWED;
}

// Rules out nearly all places: the code for the lengths must be complete.
static bool may_start_dynamic_block(struct bytes stream, uint64_t position)
{
	struct bit_reader r = reader_at(stream, position);
	if (take(&r, 3) != DYNAMIC_BLOCK << 1)
		return false;
	take(&r, 10);
	unsigned used = 0;
	for (unsigned left = 4 + take(&r, 4); left; left--)
		used += (1U << LENGTH_INDEX_BITS >> take(&r, 3)) % (1U << LENGTH_INDEX_BITS);
	return used == 1U << LENGTH_INDEX_BITS;
}

uint64_t inflate_guess_block(struct bytes stream, uint64_t position, uint64_t end)
{
	struct codes codes;
	for (; position < end; position++) {
		if (!may_start_dynamic_block(stream, position))
			continue;
		struct bit_reader r = reader_at(stream, position + 3);
		if (read_dynamic_codes(&r, &codes))
			return position;
	}
	return end;
}
