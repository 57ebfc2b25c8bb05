// Remembers the text that was last made for a key, so that most of a line is copied and not made.
// It has a fixed size: a key takes the place of any other with its hash, and what is long is not
// kept. A zeroed one is empty.
// Threads: one at a time.
#pragma once

#include "base/buffer.h"
#include "base/containers/hash_index.h"
#include "base/cursor.h"

#define MEMO_SLOTS 512
#define MEMO_KEY_SIZE 96
#define MEMO_TEXT_SIZE 192
#define MEMO_BLOCK 64

struct memo_key {
	uint64_t words[3];  // Not all zero.
	struct bytes bytes; // At most MEMO_KEY_SIZE. The words must tell how many.
};

struct memo_slot {
	uint64_t words[3];
	size_t text_size;
	uint8_t bytes[MEMO_KEY_SIZE];
	uint8_t text[MEMO_TEXT_SIZE];
};

struct text_memo {
	struct memo_slot *slots; // For g_free().
};

static inline uint64_t memo_mix(uint64_t mixed, uint64_t word)
{
	return (mixed << 11 | mixed >> 53) + word;
}

static inline struct memo_slot *text_memo_slot(struct text_memo *memo, const struct memo_key *key)
{
	if (G_UNLIKELY(!memo->slots))
		memo->slots = g_new0(struct memo_slot, MEMO_SLOTS);
	uint64_t mixed = memo_mix(memo_mix(key->words[0], key->words[1]), key->words[2]);
	// Raw data has 4 bytes beyond its whole words, which are mostly padding.
	for (size_t at = 0; at + 8 <= key->bytes.size; at += 8)
		mixed = memo_mix(mixed, *(const unaligned_u64 *)(key->bytes.data + at));
	return &memo->slots[hash_u64(mixed) / (UINT32_MAX / MEMO_SLOTS + 1)];
}

// Appends the text, if the slot has that of this key.
static inline bool memo_slot_recall(const struct memo_slot *slot, const struct memo_key *key,
				    struct buffer *out)
{
	if (slot->words[0] != key->words[0] || slot->words[1] != key->words[1] ||
	    slot->words[2] != key->words[2] ||
	    (key->bytes.size && memcmp(slot->bytes, key->bytes.data, key->bytes.size) != 0))
		return false;
	uint8_t *at = buffer_reserve(out, MEMO_TEXT_SIZE);
	size_t size = slot->text_size;
	for (size_t done = 0; done < size; done += MEMO_BLOCK)
		memcpy(at + done, slot->text + done, MEMO_BLOCK);
	out->size += size;
	return true;
}

// The key's text is what `out` holds from `start` on.
static inline void memo_slot_keep(struct memo_slot *slot, const struct memo_key *key,
				  const struct buffer *out, size_t start)
{
	size_t size = out->size - start;
	if (size > MEMO_TEXT_SIZE)
		return;
	memcpy(slot->words, key->words, sizeof(key->words));
	if (key->bytes.size)
		memcpy(slot->bytes, key->bytes.data, key->bytes.size);
	slot->text_size = size;
	if (size)
		memcpy(slot->text, out->data + start, size);
}
